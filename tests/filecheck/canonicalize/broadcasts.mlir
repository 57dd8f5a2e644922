// RUN: tenon-opt %s --split-input-file -p tenon-canonicalize | filecheck %s

// The exponential is not kept for its shape.
// CHECK-LABEL: @resolve_broadcast_like(
// CHECK-NEXT: %0 = tenon.dims %y values = [dim(0, 0), 3] shape = [2]
// CHECK-NEXT: %1 = tenon.broadcast_to %x, %0
// CHECK-NEXT: return %1 :
func.func @resolve_broadcast_like(%x: tensor<3xf32>, %y: tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<?x3xf32, #tenon.dims<n, 3>> {
  %0 = tenon.exp %y : (tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<?x3xf32, #tenon.dims<n, 3>>
  %1 = tenon.broadcast_to_like %x, %0 : (tensor<3xf32>, tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<?x3xf32, #tenon.dims<n, 3>>
  return %1 : tensor<?x3xf32, #tenon.dims<n, 3>>
}

// -----

// CHECK-LABEL: @resolve_reshape_like(
// CHECK-NEXT: %0 = tenon.reshape %x target = [2, 3]
// CHECK-NEXT: return %0 :
func.func @resolve_reshape_like(%x: tensor<6xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tenon.exp %y : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tenon.reshape_like %x, %0 : (tensor<6xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @drop_broadcast(
// CHECK-NEXT: %0 = tenon.reshape %x target = [1, 3]
// CHECK-NEXT: return %0 :
func.func @drop_broadcast(%x: tensor<3xf32>) -> tensor<1x3xf32> {
  %0 = tenon.constant data = <[1, 3] : tensor<2xi64>> : () -> tensor<2xi64>
  %1 = tenon.broadcast_to %x, %0 : (tensor<3xf32>, tensor<2xi64>) -> tensor<1x3xf32>
  return %1 : tensor<1x3xf32>
}

// -----

// CHECK-LABEL: @merge_broadcasts(
// CHECK-NEXT: %0 = tenon.constant data = <[4, 2, 3] : tensor<3xi64>>
// CHECK-NEXT: %1 = tenon.broadcast_to %x, %0
// CHECK-NEXT: return %1 :
func.func @merge_broadcasts(%x: tensor<3xf32>) -> tensor<4x2x3xf32> {
  %0 = tenon.constant data = <[2, 3] : tensor<2xi64>> : () -> tensor<2xi64>
  %1 = tenon.broadcast_to %x, %0 : (tensor<3xf32>, tensor<2xi64>) -> tensor<2x3xf32>
  %2 = tenon.constant data = <[4, 2, 3] : tensor<3xi64>> : () -> tensor<3xi64>
  %3 = tenon.broadcast_to %1, %2 : (tensor<2x3xf32>, tensor<3xi64>) -> tensor<4x2x3xf32>
  return %3 : tensor<4x2x3xf32>
}

// -----

// CHECK-LABEL: @broadcast_after_computing(
// CHECK-NEXT: %0 = tenon.exp %x
// CHECK-NEXT: %1 = tenon.constant data = <[2, 3] : tensor<2xi64>>
// CHECK-NEXT: %2 = tenon.broadcast_to %0, %1
// CHECK-NEXT: %3 = tenon.add %x, %y
// CHECK-NEXT: return %2, %3 :
func.func @broadcast_after_computing(%x: tensor<3xf32>, %y: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<2x3xf32>) {
  %0 = tenon.constant data = <[2, 3] : tensor<2xi64>> : () -> tensor<2xi64>
  %1 = tenon.broadcast_to %x, %0 : (tensor<3xf32>, tensor<2xi64>) -> tensor<2x3xf32>
  %2 = tenon.exp %1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %3 = tenon.constant data = <[2, 3] : tensor<2xi64>> : () -> tensor<2xi64>
  %4 = tenon.broadcast_to %x, %3 : (tensor<3xf32>, tensor<2xi64>) -> tensor<2x3xf32>
  %5 = tenon.add %4, %y : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %2, %5 : tensor<2x3xf32>, tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @move_filled_tensor(
// CHECK-NEXT: %0 = tenon.constant data = <[6] : tensor<1xi64>>
// CHECK-NEXT: %1 = tenon.broadcast_to %x, %0
// CHECK-NEXT: return %1 :
func.func @move_filled_tensor(%x: tensor<f32>) -> tensor<6xf32> {
  %0 = tenon.constant data = <[2, 3] : tensor<2xi64>> : () -> tensor<2xi64>
  %1 = tenon.broadcast_to %x, %0 : (tensor<f32>, tensor<2xi64>) -> tensor<2x3xf32>
  %2 = tenon.transpose %1 permutation = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %3 = tenon.reshape %2 target = [6] : (tensor<3x2xf32>) -> tensor<6xf32>
  return %3 : tensor<6xf32>
}

// -----

// CHECK-LABEL: @collapse_to_sums(
// CHECK-NEXT: %0 = tenon.reduce %x kind = sum axes = [0, 2] keepdims = true
// CHECK-NEXT: %1 = tenon.reshape %0 target = [4, 1, 6]
// CHECK-NEXT: return %1 :
func.func @collapse_to_sums(%x: tensor<3x4x5x6xf32>, %y: tensor<4x1x6xf32>) -> tensor<4x1x6xf32> {
  %0 = tenon.collapse_sum_like %x, %y : (tensor<3x4x5x6xf32>, tensor<4x1x6xf32>) -> tensor<4x1x6xf32>
  return %0 : tensor<4x1x6xf32>
}

// -----

// CHECK-LABEL: @collapse_what_only_run_time_knows(
// CHECK-SAME: #tenon.condition<m stretches_to n,
// CHECK-SAME: #tenon.condition<n equals m*if_less(m, 1, 1, if_less(1, m, 1, n)),
// CHECK-NEXT: %0 = tenon.dims %y, %x values = [if_less(dim(0, 0), 1, 1, if_less(1, dim(0, 0), 1, dim(1, 0))), dim(0, 0)] shape = [2]
// CHECK-NEXT: %1 = tenon.dynamic_reshape %x, %0 allowzero = true
// CHECK-NEXT: %2 = tenon.reduce %1 kind = sum axes = [0]
// CHECK-NEXT: return %2 :
func.func @collapse_what_only_run_time_knows(%x: tensor<?xf32, #tenon.dims<n>>, %y: tensor<?xf32, #tenon.dims<m>>) -> tensor<?xf32, #tenon.dims<m>> {
  %0 = tenon.collapse_sum_like %x, %y : (tensor<?xf32, #tenon.dims<n>>, tensor<?xf32, #tenon.dims<m>>) -> tensor<?xf32, #tenon.dims<m>>
  return %0 : tensor<?xf32, #tenon.dims<m>>
}

// -----

// CHECK-LABEL: @drop_reduction_of_one(
// CHECK-NEXT: return %x :
func.func @drop_reduction_of_one(%x: tensor<2x1xf32>) -> tensor<2x1xf32> {
  %0 = tenon.reduce %x kind = sum axes = [1] keepdims = true : (tensor<2x1xf32>) -> tensor<2x1xf32>
  return %0 : tensor<2x1xf32>
}

// -----

// CHECK-LABEL: @reshape_by_keepdims(
// CHECK-NEXT: %0 = tenon.reduce %x kind = sum axes = [1] keepdims = true
// CHECK-NEXT: return %0 :
func.func @reshape_by_keepdims(%x: tensor<2x3xf32>) -> tensor<2x1xf32> {
  %0 = tenon.reduce %x kind = sum axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  %1 = tenon.reshape %0 target = [2, 1] : (tensor<2xf32>) -> tensor<2x1xf32>
  return %1 : tensor<2x1xf32>
}
