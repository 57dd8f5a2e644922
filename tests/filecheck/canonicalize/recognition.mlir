// RUN: tenon-opt %s --split-input-file -p tenon-canonicalize | filecheck %s

// CHECK-LABEL: @recognize_gelu(
// CHECK-NEXT: %0 = tenon.gelu %x
// CHECK-NEXT: return %0 :
func.func @recognize_gelu(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.constant data = <[1.4142135] : tensor<f32>> : () -> tensor<f32>
  %1 = tenon.div %x, %0 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %2 = tenon.erf %1 : (tensor<2xf32>) -> tensor<2xf32>
  %3 = tenon.constant data = <[1.0] : tensor<f32>> : () -> tensor<f32>
  %4 = tenon.add %2, %3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %5 = tenon.mul %x, %4 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %6 = tenon.constant data = <[0.5] : tensor<f32>> : () -> tensor<f32>
  %7 = tenon.mul %5, %6 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %7 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @recognize_gelu_with_tanh(
// CHECK-NEXT: %0 = tenon.gelu %x approximate = true
// CHECK-NEXT: return %0 :
func.func @recognize_gelu_with_tanh(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.constant data = <[0.5] : tensor<f32>> : () -> tensor<f32>
  %1 = tenon.mul %x, %0 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %2 = tenon.constant data = <[3.0] : tensor<f32>> : () -> tensor<f32>
  %3 = tenon.pow %x, %2 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %4 = tenon.constant data = <[0.044715] : tensor<f32>> : () -> tensor<f32>
  %5 = tenon.mul %3, %4 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %6 = tenon.add %x, %5 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %7 = tenon.constant data = <[0.7978846] : tensor<f32>> : () -> tensor<f32>
  %8 = tenon.mul %6, %7 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %9 = tenon.tanh %8 : (tensor<2xf32>) -> tensor<2xf32>
  %10 = tenon.constant data = <[1.0] : tensor<f32>> : () -> tensor<f32>
  %11 = tenon.add %9, %10 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %12 = tenon.mul %1, %11 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %12 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @keep_what_is_nearly_gelu(
// CHECK-NEXT: %0 = tenon.constant data = <[1.4] : tensor<f32>>
// CHECK-NEXT: %1 = tenon.div %x, %0
// CHECK-NEXT: %2 = tenon.erf %1
// CHECK-NEXT: %3 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %4 = tenon.add %2, %3
// CHECK-NEXT: %5 = tenon.mul %x, %4
// CHECK-NEXT: %6 = tenon.constant data = <[0.5] : tensor<f32>>
// CHECK-NEXT: %7 = tenon.mul %5, %6
// CHECK-NEXT: return %7 :
func.func @keep_what_is_nearly_gelu(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.constant data = <[1.4] : tensor<f32>> : () -> tensor<f32>
  %1 = tenon.div %x, %0 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %2 = tenon.erf %1 : (tensor<2xf32>) -> tensor<2xf32>
  %3 = tenon.constant data = <[1.0] : tensor<f32>> : () -> tensor<f32>
  %4 = tenon.add %2, %3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %5 = tenon.mul %x, %4 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %6 = tenon.constant data = <[0.5] : tensor<f32>> : () -> tensor<f32>
  %7 = tenon.mul %5, %6 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %7 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @recognize_silu(
// CHECK-NEXT: %0 = tenon.silu %x
// CHECK-NEXT: return %0 :
func.func @recognize_silu(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.sigmoid %x : (tensor<2xf32>) -> tensor<2xf32>
  %1 = tenon.mul %x, %0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @recognize_softmax(
// CHECK-NEXT: %0 = tenon.softmax %x axis = 1
// CHECK-NEXT: return %0 :
func.func @recognize_softmax(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tenon.reduce %x kind = max axes = [1] keepdims = true : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %1 = tenon.sub %x, %0 : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  %2 = tenon.exp %1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %3 = tenon.reduce %2 kind = sum axes = [1] keepdims = true : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %4 = tenon.div %2, %3 : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return %4 : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @recognize_rms_norm(
// CHECK-NEXT: %0 = tenon.rms_norm %x axes = [1] epsilon = 0.5
// CHECK-NEXT: return %0 :
func.func @recognize_rms_norm(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tenon.mul %x, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tenon.reduce %0 kind = mean axes = [1] keepdims = true : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %2 = tenon.constant data = <[0.5] : tensor<f32>> : () -> tensor<f32>
  %3 = tenon.add %1, %2 : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x1xf32>
  %4 = tenon.sqrt %3 : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %5 = tenon.constant data = <[1.0] : tensor<f32>> : () -> tensor<f32>
  %6 = tenon.div %5, %4 : (tensor<f32>, tensor<2x1xf32>) -> tensor<2x1xf32>
  %7 = tenon.mul %x, %6 : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return %7 : tensor<2x3xf32>
}

// -----

// Also scale_and_shift_in_layer_norm.
// CHECK-LABEL: @recognize_layer_norm(
// CHECK-NEXT: %0 = tenon.layer_norm %x, %g, %b axes = [1] epsilon = 0.5
// CHECK-NEXT: return %0 :
func.func @recognize_layer_norm(%x: tensor<2x3xf32>, %g: tensor<3xf32>, %b: tensor<3xf32>) -> tensor<2x3xf32> {
  %0 = tenon.reduce %x kind = mean axes = [1] keepdims = true : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %1 = tenon.sub %x, %0 : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  %2 = tenon.constant data = <[2.0] : tensor<f32>> : () -> tensor<f32>
  %3 = tenon.pow %1, %2 : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %4 = tenon.reduce %3 kind = mean axes = [1] keepdims = true : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %5 = tenon.constant data = <[0.5] : tensor<f32>> : () -> tensor<f32>
  %6 = tenon.add %4, %5 : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x1xf32>
  %7 = tenon.sqrt %6 : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %8 = tenon.div %1, %7 : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  %9 = tenon.mul %8, %g : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %10 = tenon.add %9, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %10 : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @recognize_distributed_layer_norm(
// CHECK-NEXT: %0 = tenon.layer_norm %x, %g, %b axes = [1] epsilon = 0.5
// CHECK-NEXT: return %0 :
func.func @recognize_distributed_layer_norm(%x: tensor<2x3xf32>, %g: tensor<3xf32>, %b: tensor<3xf32>) -> tensor<2x3xf32> {
  %0 = tenon.reduce %x kind = mean axes = [1] keepdims = true : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %1 = tenon.sub %x, %0 : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  %2 = tenon.mul %1, %1 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %3 = tenon.reduce %2 kind = mean axes = [1] keepdims = true : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %4 = tenon.constant data = <[0.5] : tensor<f32>> : () -> tensor<f32>
  %5 = tenon.add %3, %4 : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x1xf32>
  %6 = tenon.sqrt %5 : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %7 = tenon.constant data = <[1.0] : tensor<f32>> : () -> tensor<f32>
  %8 = tenon.div %7, %6 : (tensor<f32>, tensor<2x1xf32>) -> tensor<2x1xf32>
  %9 = tenon.mul %8, %g : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %10 = tenon.mul %x, %9 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %11 = tenon.mul %0, %9 : (tensor<2x1xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %12 = tenon.sub %b, %11 : (tensor<3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %13 = tenon.add %10, %12 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %13 : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @recognize_attention(
// CHECK-NEXT: %0 = tenon.attention %q, %k, %v, %m scale = 0.5 nan_to_zero = true
// CHECK-NEXT: return %0 :
func.func @recognize_attention(%q: tensor<2x4xf32>, %k: tensor<3x4xf32>, %v: tensor<3x5xf32>, %m: tensor<3xf32>) -> tensor<2x5xf32> {
  %0 = tenon.transpose %k permutation = [1, 0] : (tensor<3x4xf32>) -> tensor<4x3xf32>
  %1 = tenon.matmul %q, %0 : (tensor<2x4xf32>, tensor<4x3xf32>) -> tensor<2x3xf32>
  %2 = tenon.constant data = <[2.0] : tensor<f32>> : () -> tensor<f32>
  %3 = tenon.div %1, %2 : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %4 = tenon.add %3, %m : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %5 = tenon.softmax %4 axis = 1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %6 = tenon.is_nan %5 : (tensor<2x3xf32>) -> tensor<2x3xi1>
  %7 = tenon.constant data = <[0.0] : tensor<f32>> : () -> tensor<f32>
  %8 = tenon.select %6, %7, %5 : (tensor<2x3xi1>, tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %9 = tenon.matmul %8, %v : (tensor<2x3xf32>, tensor<3x5xf32>) -> tensor<2x5xf32>
  return %9 : tensor<2x5xf32>
}

// -----

// CHECK-LABEL: @keep_attention_whose_weights_are_read(
// CHECK-NEXT: %0 = tenon.matmul %q, %k
// CHECK-NEXT: %1 = tenon.softmax %0 axis = 1
// CHECK-NEXT: %2 = tenon.matmul %1, %v
// CHECK-NEXT: return %2, %1 :
func.func @keep_attention_whose_weights_are_read(%q: tensor<2x4xf32>, %k: tensor<4x3xf32>, %v: tensor<3x5xf32>) -> (tensor<2x5xf32>, tensor<2x3xf32>) {
  %0 = tenon.matmul %q, %k : (tensor<2x4xf32>, tensor<4x3xf32>) -> tensor<2x3xf32>
  %1 = tenon.softmax %0 axis = 1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %2 = tenon.matmul %1, %v : (tensor<2x3xf32>, tensor<3x5xf32>) -> tensor<2x5xf32>
  return %2, %1 : tensor<2x5xf32>, tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @simplify_masks(
// CHECK-NEXT: %0 = tenon.attention %q, %q, %q, %m
// CHECK-NEXT: return %0 :
func.func @simplify_masks(%q: tensor<2x4xf32>, %m: tensor<2xf32>) -> tensor<2x4xf32> {
  %0 = tenon.constant data = <[2, 2] : tensor<2xi64>> : () -> tensor<2xi64>
  %1 = tenon.broadcast_to %m, %0 : (tensor<2xf32>, tensor<2xi64>) -> tensor<2x2xf32>
  %2 = tenon.constant data = <[true] : tensor<i1>> : () -> tensor<i1>
  %3 = tenon.attention %q, %q, %q, %1, %2 : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x2xf32>, tensor<i1>) -> tensor<2x4xf32>
  return %3 : tensor<2x4xf32>
}
