// RUN: ROUNDTRIP

// CHECK-LABEL: @attention(
// CHECK-NEXT: %0 = tenon.attention %q, %k, %v, %m scale = 0.5 nan_to_zero = true
// CHECK-NEXT: return %0 :
func.func @attention(%q: tensor<2x4xf32>, %k: tensor<3x4xf32>, %v: tensor<3x5xf32>, %m: tensor<2x3xi1>) -> tensor<2x5xf32> {
  %0 = tenon.attention %q, %k, %v, %m scale = 0.5 nan_to_zero = true : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3x5xf32>, tensor<2x3xi1>) -> tensor<2x5xf32>
  return %0 : tensor<2x5xf32>
}

// -----

// CHECK-LABEL: @rms_norm(
// CHECK-NEXT: %0 = tenon.rms_norm %x axes = [1] epsilon = 0.5
// CHECK-NEXT: return %0 :
func.func @rms_norm(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tenon.rms_norm %x axes = [1] epsilon = 0.5 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @silu(
// CHECK-NEXT: %0 = tenon.silu %x
// CHECK-NEXT: return %0 :
func.func @silu(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.silu %x : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
