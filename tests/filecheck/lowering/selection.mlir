// RUN: tenon-opt %s -p tenon-lower-to-trt | filecheck %s
// RUN: tenon-opt %s -p tenon-lower-to-trt --print-op-generic | tenon-opt | filecheck %s

// CHECK-LABEL: @arg_max_is_two_reductions
// CHECK: trt.reduce {{.*}} kind = min
// CHECK: trt.reduce {{.*}} kind = min
// CHECK-NOT: trt.top_k
func.func @arg_max_is_two_reductions(%x: tensor<2x900xf32>) -> tensor<2x1xi64> {
  %k = tenon.constant data = <[1] : tensor<1xi64>> : () -> tensor<1xi64>
  %values, %indices = tenon.top_k %x, %k axis = 1 : (tensor<2x900xf32>, tensor<1xi64>) -> (tensor<2x1xf32>, tensor<2x1xi64>)
  return %indices : tensor<2x1xi64>
}

// CHECK-LABEL: @second_top_k_breaks_ties
// CHECK: trt.top_k %{{\w+}} k = 5 : (tensor<1x900xf32>)
// CHECK: trt.top_k %{{\w+}} k = 5 : (tensor<1x900xi32>)
// CHECK-NOT: trt.loop
func.func @second_top_k_breaks_ties(%x: tensor<900xf32>) -> tensor<5xi64> {
  %k = tenon.constant data = <[5] : tensor<1xi64>> : () -> tensor<1xi64>
  %values, %indices = tenon.top_k %x, %k axis = 0 : (tensor<900xf32>, tensor<1xi64>) -> (tensor<5xf32>, tensor<5xi64>)
  return %indices : tensor<5xi64>
}

// CHECK-LABEL: @large_k_sorts_in_a_loop
// CHECK: trt.loop
func.func @large_k_sorts_in_a_loop(%x: tensor<9000xf32>) -> tensor<4000xi64> {
  %k = tenon.constant data = <[4000] : tensor<1xi64>> : () -> tensor<1xi64>
  %values, %indices = tenon.top_k %x, %k axis = 0 : (tensor<9000xf32>, tensor<1xi64>) -> (tensor<4000xf32>, tensor<4000xi64>)
  return %indices : tensor<4000xi64>
}
