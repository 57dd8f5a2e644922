// RUN: tenon-opt %s -p tenon-lower-to-trt | filecheck %s
// RUN: tenon-opt %s -p tenon-lower-to-trt --print-op-generic | tenon-opt | filecheck %s

// CHECK-LABEL: @a_scale_from_outside_needs_arithmetic
// CHECK: trt.elementwise %x, %{{.*}} operation = DIV
// CHECK: operation = ROUND
// CHECK-NOT: trt.quantize
func.func @a_scale_from_outside_needs_arithmetic(%x: tensor<3xf32>, %scale: tensor<f32>) -> tensor<3xf32> {
  %zero = tenon.constant data = <[0] : tensor<i8>> : () -> tensor<i8>
  %q = tenon.quantize %x, %scale, %zero : (tensor<3xf32>, tensor<f32>, tensor<i8>) -> tensor<3xi8>
  %y = tenon.dequantize %q, %scale, %zero : (tensor<3xi8>, tensor<f32>, tensor<i8>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @a_mask_of_low_bits_is_a_remainder
// CHECK: operation = FLOOR_DIV
// CHECK-NOT: trt.reduce
// CHECK: return
func.func @a_mask_of_low_bits_is_a_remainder(%x: tensor<3xi32>) -> tensor<3xi32> {
  %mask = tenon.constant data = <[15] : tensor<i32>> : () -> tensor<i32>
  %y = tenon.bitwise %x, %mask kind = and : (tensor<3xi32>, tensor<i32>) -> tensor<3xi32>
  return %y : tensor<3xi32>
}

// CHECK-LABEL: @only_unseeded_samples_come_from_tensorrt
// CHECK: trt.random_fill %{{.*}} distribution = normal
// CHECK: tenon.random {{.*}} "TensorRT's generator takes no seed"
func.func @only_unseeded_samples_come_from_tensorrt() -> (tensor<2xf32>, tensor<2xf32>) {
  %shape = tenon.constant data = <[2] : tensor<1xi64>> : () -> tensor<1xi64>
  %a = tenon.random %shape distribution = normal : (tensor<1xi64>) -> tensor<2xf32>
  %b = tenon.random %shape distribution = normal seed = 1 : (tensor<1xi64>) -> tensor<2xf32>
  return %a, %b : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @weight
// CHECK-NEXT: %w = trt.constant data = <[1.0, 2.0] : tensor<2xf32>>
func.func @weight() -> tensor<2xf32> {
  %w = tenon.weight data = <[1.0, 2.0] : tensor<2xf32>> label = w : () -> tensor<2xf32>
  return %w : tensor<2xf32>
}

// CHECK-LABEL: @bitcast
// CHECK-NEXT: tenon.bitcast %x dtype = i32 {tenon.host = "TensorRT cannot read the bits of a float"}
func.func @bitcast(%x: tensor<2xf32>) -> tensor<2xi32> {
  %y = tenon.bitcast %x dtype = i32 : (tensor<2xf32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}
