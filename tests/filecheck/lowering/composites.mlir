// RUN: tenon-opt %s --split-input-file -p tenon-lower-to-trt | filecheck %s
// RUN: tenon-opt %s --split-input-file -p tenon-lower-to-trt --print-op-generic | tenon-opt --split-input-file | filecheck %s

// CHECK-LABEL: @attention(
// CHECK-NEXT: %0 = trt.constant data = <[0.5] : tensor<1x1xf32>>
// CHECK-NEXT: %1 = trt.elementwise %q, %0 operation = PROD
// CHECK-NEXT: %2 = trt.matrix_multiply %1, %k transpose_rhs = true
// CHECK-NEXT: %3 = trt.constant data = <[0xFF800000] : tensor<1x1xf32>>
// CHECK-NEXT: %4 = trt.select %m, %2, %3
// CHECK-NEXT: %5 = trt.softmax %4 axis = 1
// CHECK-NEXT: %6 = trt.unary %5 operation = ISNAN
// CHECK-NEXT: %7 = trt.constant data = <[0.0] : tensor<1x1xf32>>
// CHECK-NEXT: %8 = trt.select %6, %7, %5
// CHECK-NEXT: %9 = trt.matrix_multiply %8, %v
// CHECK-NEXT: return %9 :
func.func @attention(%q: tensor<2x4xf32>, %k: tensor<3x4xf32>, %v: tensor<3x5xf32>, %m: tensor<2x3xi1>) -> tensor<2x5xf32> {
  %0 = tenon.attention %q, %k, %v, %m scale = 0.5 nan_to_zero = true : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3x5xf32>, tensor<2x3xi1>) -> tensor<2x5xf32>
  return %0 : tensor<2x5xf32>
}

// -----

// CHECK-LABEL: @rms_norm(
// CHECK-NEXT: %0 = trt.elementwise %x, %x operation = PROD
// CHECK-NEXT: %1 = trt.reduce %0 kind = mean axes = [1] keepdims = true
// CHECK-NEXT: %2 = trt.constant data = <[0.5] : tensor<1x1xf32>>
// CHECK-NEXT: %3 = trt.elementwise %1, %2 operation = SUM
// CHECK-NEXT: %4 = trt.unary %3 operation = SQRT
// CHECK-NEXT: %5 = trt.elementwise %x, %4 operation = DIV
// CHECK-NEXT: return %5 :
func.func @rms_norm(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tenon.rms_norm %x axes = [1] epsilon = 0.5 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @silu(
// CHECK-NEXT: %0 = trt.activation %x operation = SIGMOID
// CHECK-NEXT: %1 = trt.elementwise %x, %0 operation = PROD
// CHECK-NEXT: return %1 :
func.func @silu(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.silu %x : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @guard_after_fused_attention(
// CHECK-NEXT: %0 = trt.matrix_multiply %q, %q transpose_rhs = true
// CHECK-NEXT: %1 = trt.softmax %0 axis = 1
// CHECK-NEXT: %2 = trt.matrix_multiply %1, %q
// CHECK-NEXT: %3 = trt.unary %2 operation = ISNAN
// CHECK-NEXT: %4 = trt.constant data = <[0.0] : tensor<1x1xf16>>
// CHECK-NEXT: %5 = trt.elementwise %q, %4 operation = PROD
// CHECK-NEXT: %6 = trt.reduce %5 kind = sum axes = [0] keepdims = true
// CHECK-NEXT: %7 = trt.select %3, %6, %2
// CHECK-NEXT: return %7 :
func.func @guard_after_fused_attention(%q: tensor<2x4xf16>) -> tensor<2x4xf16> {
  %0 = tenon.attention %q, %q, %q nan_to_zero = true : (tensor<2x4xf16>, tensor<2x4xf16>, tensor<2x4xf16>) -> tensor<2x4xf16>
  return %0 : tensor<2x4xf16>
}

// -----

// The logarithm is log1p, by atanh, of the sum without its peak.
// CHECK-LABEL: @log_softmax
// CHECK-NEXT: trt.reduce %x kind = max axes = [1]
// CHECK: operation = EXP
// CHECK: operation = ATANH
// CHECK: operation = LOG
func.func @log_softmax(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tenon.log_softmax %x axis = 1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}
