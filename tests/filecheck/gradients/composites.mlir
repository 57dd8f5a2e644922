// RUN: tenon-opt %s --split-input-file -p 'tenon-grad{wrt=x},tenon-canonicalize' | filecheck %s

// CHECK-LABEL: @attention(
// CHECK-NEXT: %1 = tenon.attention %x, %k, %v
// CHECK-NEXT: %2 = tenon.matmul %x, %k transpose_rhs = true
// CHECK-NEXT: %3 = tenon.softmax %2 axis = 1
// CHECK-NEXT: %4 = tenon.mul %0, %1
// CHECK-NEXT: %5 = tenon.reduce %4 kind = sum axes = [1] keepdims = true
// CHECK-NEXT: %6 = tenon.matmul %0, %v transpose_rhs = true
// CHECK-NEXT: %7 = tenon.sub %6, %5
// CHECK-NEXT: %8 = tenon.mul %3, %7
// CHECK-NEXT: %9 = tenon.matmul %8, %k
// CHECK-NEXT: return %1, %9 :
func.func @attention(%x: tensor<2x4xf32>, %k: tensor<3x4xf32>, %v: tensor<3x5xf32>) -> tensor<2x5xf32> {
  %0 = tenon.attention %x, %k, %v : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3x5xf32>) -> tensor<2x5xf32>
  return %0 : tensor<2x5xf32>
}

// -----

// CHECK-LABEL: @rms_norm(
// CHECK-NEXT: %1 = tenon.rms_norm %x axes = [1] epsilon = 0.5
// CHECK-NEXT: %2 = tenon.mul %0, %1
// CHECK-NEXT: %3 = tenon.reduce %2 kind = mean axes = [1] keepdims = true
// CHECK-NEXT: %4 = tenon.mul %x, %x
// CHECK-NEXT: %5 = tenon.reduce %4 kind = mean axes = [1] keepdims = true
// CHECK-NEXT: %6 = tenon.constant data = <[0.5] : tensor<f32>>
// CHECK-NEXT: %7 = tenon.add %5, %6
// CHECK-NEXT: %8 = tenon.sqrt %7
// CHECK-NEXT: %9 = tenon.mul %1, %3
// CHECK-NEXT: %10 = tenon.sub %0, %9
// CHECK-NEXT: %11 = tenon.div %10, %8
// CHECK-NEXT: return %1, %11 :
func.func @rms_norm(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tenon.rms_norm %x axes = [1] epsilon = 0.5 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @silu(
// CHECK-NEXT: %1 = tenon.silu %x
// CHECK-NEXT: %2 = tenon.sigmoid %x
// CHECK-NEXT: %3 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %4 = tenon.sub %3, %2
// CHECK-NEXT: %5 = tenon.mul %x, %4
// CHECK-NEXT: %6 = tenon.add %5, %3
// CHECK-NEXT: %7 = tenon.mul %2, %6
// CHECK-NEXT: %8 = tenon.mul %0, %7
// CHECK-NEXT: return %1, %8 :
func.func @silu(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.silu %x : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
