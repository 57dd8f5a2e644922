// RUN: tenon-opt %s --split-input-file -p tenon-canonicalize | filecheck %s

// CHECK-LABEL: @drop_identity(
// CHECK-NEXT: return %x :
func.func @drop_identity(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.identity %x : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @merge_transposes(
// CHECK-NEXT: %0 = tenon.transpose %x permutation = [2, 0, 1]
// CHECK-NEXT: return %0 :
func.func @merge_transposes(%x: tensor<2x3x4xf32>) -> tensor<4x2x3xf32> {
  %0 = tenon.transpose %x permutation = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = tenon.transpose %0 permutation = [1, 2, 0] : (tensor<3x4x2xf32>) -> tensor<4x2x3xf32>
  return %1 : tensor<4x2x3xf32>
}

// -----

// CHECK-LABEL: @transpose_to_reshape(
// CHECK-NEXT: %0 = tenon.reshape %x target = [1, 2, 4]
// CHECK-NEXT: return %0 :
func.func @transpose_to_reshape(%x: tensor<2x1x4xf32>) -> tensor<1x2x4xf32> {
  %0 = tenon.transpose %x permutation = [1, 0, 2] : (tensor<2x1x4xf32>) -> tensor<1x2x4xf32>
  return %0 : tensor<1x2x4xf32>
}

// -----

// CHECK-LABEL: @read_operand_transposed(
// CHECK-NEXT: %0 = tenon.matmul %x, %y transpose_lhs = true transpose_rhs = true
// CHECK-NEXT: return %0 :
func.func @read_operand_transposed(%x: tensor<3x2xf32>, %y: tensor<4x3xf32>) -> tensor<2x4xf32> {
  %0 = tenon.transpose %x permutation = [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %1 = tenon.transpose %y permutation = [1, 0] : (tensor<4x3xf32>) -> tensor<3x4xf32>
  %2 = tenon.matmul %0, %1 : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return %2 : tensor<2x4xf32>
}

// -----

// CHECK-LABEL: @transpose_product(
// CHECK-NEXT: %0 = tenon.matmul %y, %x transpose_lhs = true transpose_rhs = true
// CHECK-NEXT: return %0 :
func.func @transpose_product(%x: tensor<2x3xf32>, %y: tensor<3x4xf32>) -> tensor<4x2xf32> {
  %0 = tenon.matmul %x, %y : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  %1 = tenon.transpose %0 permutation = [1, 0] : (tensor<2x4xf32>) -> tensor<4x2xf32>
  return %1 : tensor<4x2xf32>
}

// -----

// CHECK-LABEL: @cancel_transposes_around(
// CHECK-NEXT: %0 = tenon.reshape %b target = [1, 3, 1]
// CHECK-NEXT: %1 = tenon.add %x, %0
// CHECK-NEXT: %2 = tenon.softmax %1 axis = 1
// CHECK-NEXT: return %2 :
func.func @cancel_transposes_around(%x: tensor<2x3x4xf32>, %b: tensor<3xf32>) -> tensor<2x3x4xf32> {
  %0 = tenon.transpose %x permutation = [0, 2, 1] : (tensor<2x3x4xf32>) -> tensor<2x4x3xf32>
  %1 = tenon.add %0, %b : (tensor<2x4x3xf32>, tensor<3xf32>) -> tensor<2x4x3xf32>
  %2 = tenon.softmax %1 axis = 2 : (tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
  %3 = tenon.transpose %2 permutation = [0, 2, 1] : (tensor<2x4x3xf32>) -> tensor<2x3x4xf32>
  return %3 : tensor<2x3x4xf32>
}

// -----

// CHECK-LABEL: @cancel_reshapes_around(
// CHECK-NEXT: %0 = tenon.weight label = w data = <[1.0, 2.0, 3.0, 4.0] : tensor<4x1xf32>>
// CHECK-NEXT: %1 = tenon.matmul %x, %0
// CHECK-NEXT: %2 = tenon.exp %1
// CHECK-NEXT: return %2 :
func.func @cancel_reshapes_around(%x: tensor<2x3x4xf32>) -> tensor<2x3x1xf32> {
  %0 = tenon.reshape %x target = [6, 4] : (tensor<2x3x4xf32>) -> tensor<6x4xf32>
  %1 = tenon.weight label = w data = <[1.0, 2.0, 3.0, 4.0] : tensor<4x1xf32>> : () -> tensor<4x1xf32>
  %2 = tenon.matmul %0, %1 : (tensor<6x4xf32>, tensor<4x1xf32>) -> tensor<6x1xf32>
  %3 = tenon.exp %2 : (tensor<6x1xf32>) -> tensor<6x1xf32>
  %4 = tenon.reshape %3 target = [2, 3, 1] : (tensor<6x1xf32>) -> tensor<2x3x1xf32>
  return %4 : tensor<2x3x1xf32>
}

// -----

// CHECK-LABEL: @split_before_transposing(
// CHECK-NEXT: %0 = tenon.transpose %x permutation = [0, 1, 3, 2]
// CHECK-NEXT: return %0 :
func.func @split_before_transposing(%x: tensor<2x3x4x5xf32>) -> tensor<2x3x5x4xf32> {
  %0 = tenon.reshape %x target = [6, 4, 5] : (tensor<2x3x4x5xf32>) -> tensor<6x4x5xf32>
  %1 = tenon.transpose %0 permutation = [0, 2, 1] : (tensor<6x4x5xf32>) -> tensor<6x5x4xf32>
  %2 = tenon.reshape %1 target = [2, 3, 5, 4] : (tensor<6x5x4xf32>) -> tensor<2x3x5x4xf32>
  return %2 : tensor<2x3x5x4xf32>
}
