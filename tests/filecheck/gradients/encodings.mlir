// RUN: tenon-opt %s --split-input-file -p 'tenon-grad{wrt=x of=y},tenon-canonicalize' | filecheck %s

// CHECK-LABEL: @log_softmax
// CHECK-DAG: %[[TOTAL:.*]] = tenon.reduce {{.*}} kind = sum axes = [1]
// CHECK-DAG: %[[SHARES:.*]] = tenon.softmax %x axis = 1
// CHECK: tenon.mul %[[SHARES]], %[[TOTAL]]
func.func @log_softmax(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = tenon.log_softmax %x axis = 1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @straight_through
// CHECK: tenon.round
// CHECK: %[[SATURATED:.*]] = tenon.or
// CHECK: tenon.select %[[SATURATED]]
func.func @straight_through(%x: tensor<3xf32>, %scale: tensor<f32>, %zero: tensor<i8>) -> tensor<3xf32> {
  %q = tenon.quantize %x, %scale, %zero : (tensor<3xf32>, tensor<f32>, tensor<i8>) -> tensor<3xi8>
  %y = tenon.dequantize %q, %scale, %zero, %x : (tensor<3xi8>, tensor<f32>, tensor<i8>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
