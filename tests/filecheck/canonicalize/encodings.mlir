// RUN: tenon-opt %s -p tenon-canonicalize | filecheck %s

// CHECK-LABEL: @recognize_log_softmax
// CHECK-NEXT: tenon.log_softmax %x axis = 1
// CHECK-NEXT: return
func.func @recognize_log_softmax(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %peak = tenon.reduce %x kind = max axes = [1] keepdims = true : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %shifted = tenon.sub %x, %peak : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  %exp = tenon.exp %shifted : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %total = tenon.reduce %exp kind = sum axes = [1] keepdims = true : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %log = tenon.log %total : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %y = tenon.sub %shifted, %log : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @random_ops_neither_fold_nor_merge
// CHECK: %a = tenon.random
// CHECK-NEXT: %b = tenon.random
// CHECK-NEXT: return %a, %b
func.func @random_ops_neither_fold_nor_merge() -> (tensor<2xf32>, tensor<2xf32>) {
  %shape = tenon.constant data = <[2] : tensor<1xi64>> : () -> tensor<1xi64>
  %a = tenon.random %shape distribution = uniform : (tensor<1xi64>) -> tensor<2xf32>
  %b = tenon.random %shape distribution = uniform : (tensor<1xi64>) -> tensor<2xf32>
  return %a, %b : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @weights_stay_quantized
// CHECK: tenon.dequantize
func.func @weights_stay_quantized() -> tensor<2xf32> {
  %codes = tenon.constant data = <[1, 2] : tensor<2xi8>> : () -> tensor<2xi8>
  %scale = tenon.constant data = <[0.5] : tensor<f32>> : () -> tensor<f32>
  %zero = tenon.constant data = <[0] : tensor<i8>> : () -> tensor<i8>
  %y = tenon.dequantize %codes, %scale, %zero : (tensor<2xi8>, tensor<f32>, tensor<i8>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
