// RUN: ROUNDTRIP

// CHECK-LABEL: @reshape(
// CHECK-NEXT: %y = tenon.reshape %x target = [0, -1] : (tensor<?x3x4xf32, #tenon.dims<n, 3, 4>>) -> tensor<?x12xf32, #tenon.dims<n, 12>>
// CHECK-NEXT: func.return %y : tensor<?x12xf32, #tenon.dims<n, 12>>
func.func @reshape(%x: tensor<?x3x4xf32, #tenon.dims<n, 3, 4>>) -> tensor<?x12xf32, #tenon.dims<n, 12>> {
  %y = tenon.reshape %x target = [0, -1] : (tensor<?x3x4xf32, #tenon.dims<n, 3, 4>>) -> tensor<?x12xf32, #tenon.dims<n, 12>>
  return %y : tensor<?x12xf32, #tenon.dims<n, 12>>
}

// -----

// CHECK-LABEL: @reshape_in_reverse(
// CHECK-NEXT: %y = tenon.reshape %x target = [-1, 0] reverse = true : (tensor<2x3x4xf32>) -> tensor<6x4xf32>
// CHECK-NEXT: func.return %y : tensor<6x4xf32>
func.func @reshape_in_reverse(%x: tensor<2x3x4xf32>) -> tensor<6x4xf32> {
  %y = tenon.reshape %x target = [-1, 0] reverse = true : (tensor<2x3x4xf32>) -> tensor<6x4xf32>
  return %y : tensor<6x4xf32>
}

// -----

// CHECK-LABEL: @dynamic_reshape(
// CHECK-NEXT: %y = tenon.dynamic_reshape %x, %w : (tensor<?x4xf32, #tenon.dims<n, 4>>, tensor<2xi64>) -> tensor<?x?xf32, #tenon.dims<u0, u1>>
// CHECK-NEXT: func.return %y : tensor<?x?xf32, #tenon.dims<u0, u1>>
func.func @dynamic_reshape(%x: tensor<?x4xf32, #tenon.dims<n, 4>>, %w: tensor<2xi64>) -> tensor<?x?xf32, #tenon.dims<u0, u1>> {
  %y = tenon.dynamic_reshape %x, %w : (tensor<?x4xf32, #tenon.dims<n, 4>>, tensor<2xi64>) -> tensor<?x?xf32, #tenon.dims<u0, u1>>
  return %y : tensor<?x?xf32, #tenon.dims<u0, u1>>
}

// -----

// CHECK-LABEL: @reshape_like(
// CHECK-NEXT: %y = tenon.reshape_like %x, %w lhs_begin = 1 : (tensor<?x6xf32, #tenon.dims<n, 6>>, tensor<2x3xf32>) -> tensor<?x2x3xf32, #tenon.dims<n, 2, 3>>
// CHECK-NEXT: func.return %y : tensor<?x2x3xf32, #tenon.dims<n, 2, 3>>
func.func @reshape_like(%x: tensor<?x6xf32, #tenon.dims<n, 6>>, %w: tensor<2x3xf32>) -> tensor<?x2x3xf32, #tenon.dims<n, 2, 3>> {
  %y = tenon.reshape_like %x, %w lhs_begin = 1 : (tensor<?x6xf32, #tenon.dims<n, 6>>, tensor<2x3xf32>) -> tensor<?x2x3xf32, #tenon.dims<n, 2, 3>>
  return %y : tensor<?x2x3xf32, #tenon.dims<n, 2, 3>>
}

// -----

// CHECK-LABEL: @broadcast_to(
// CHECK-NEXT: %sizes = tenon.constant data = <[2, 3] : tensor<2xi64>> : () -> tensor<2xi64>
// CHECK-NEXT: %y = tenon.broadcast_to %x, %sizes : (tensor<3xf32>, tensor<2xi64>) -> tensor<2x3xf32>
// CHECK-NEXT: func.return %y : tensor<2x3xf32>
func.func @broadcast_to(%x: tensor<3xf32>) -> tensor<2x3xf32> {
  %sizes = tenon.constant data = <[2, 3] : tensor<2xi64>> : () -> tensor<2xi64>
  %y = tenon.broadcast_to %x, %sizes : (tensor<3xf32>, tensor<2xi64>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @broadcast_to_like(
// CHECK-NEXT: %y = tenon.broadcast_to_like %x, %w : (tensor<?xf32, #tenon.dims<m>>, tensor<2x?xf32, #tenon.dims<2, n>>) -> tensor<2x?xf32, #tenon.dims<2, n>>
// CHECK-NEXT: func.return %y : tensor<2x?xf32, #tenon.dims<2, n>>
func.func @broadcast_to_like(%x: tensor<?xf32, #tenon.dims<m>>, %w: tensor<2x?xf32, #tenon.dims<2, n>>) -> tensor<2x?xf32, #tenon.dims<2, n>> {
  %y = tenon.broadcast_to_like %x, %w : (tensor<?xf32, #tenon.dims<m>>, tensor<2x?xf32, #tenon.dims<2, n>>) -> tensor<2x?xf32, #tenon.dims<2, n>>
  return %y : tensor<2x?xf32, #tenon.dims<2, n>>
}

// -----

// CHECK-LABEL: @collapse_sum_to(
// CHECK-NEXT: %sizes = tenon.constant data = <[1, 3] : tensor<2xi64>> : () -> tensor<2xi64>
// CHECK-NEXT: %y = tenon.collapse_sum_to %x, %sizes : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<1x3xf32>
// CHECK-NEXT: func.return %y : tensor<1x3xf32>
func.func @collapse_sum_to(%x: tensor<2x3xf32>) -> tensor<1x3xf32> {
  %sizes = tenon.constant data = <[1, 3] : tensor<2xi64>> : () -> tensor<2xi64>
  %y = tenon.collapse_sum_to %x, %sizes : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}

// -----

// CHECK-LABEL: @collapse_sum_like(
// CHECK-NEXT: %y = tenon.collapse_sum_like %x, %w : (tensor<2x?xf32, #tenon.dims<2, n>>, tensor<?xf32, #tenon.dims<m>>) -> tensor<?xf32, #tenon.dims<m>>
// CHECK-NEXT: func.return %y : tensor<?xf32, #tenon.dims<m>>
func.func @collapse_sum_like(%x: tensor<2x?xf32, #tenon.dims<2, n>>, %w: tensor<?xf32, #tenon.dims<m>>) -> tensor<?xf32, #tenon.dims<m>> {
  %y = tenon.collapse_sum_like %x, %w : (tensor<2x?xf32, #tenon.dims<2, n>>, tensor<?xf32, #tenon.dims<m>>) -> tensor<?xf32, #tenon.dims<m>>
  return %y : tensor<?xf32, #tenon.dims<m>>
}

// -----

// CHECK-LABEL: @shape_of(
// CHECK-NEXT: %y = tenon.shape_of %x : (tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<2xi64>
// CHECK-NEXT: func.return %y : tensor<2xi64>
func.func @shape_of(%x: tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<2xi64> {
  %y = tenon.shape_of %x : (tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<2xi64>
  return %y : tensor<2xi64>
}

// -----

// CHECK-LABEL: @size(
// CHECK-NEXT: %y = tenon.size %x : (tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<i64>
// CHECK-NEXT: func.return %y : tensor<i64>
func.func @size(%x: tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<i64> {
  %y = tenon.size %x : (tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<i64>
  return %y : tensor<i64>
}

// -----

// CHECK-LABEL: @iota(
// CHECK-NEXT: %y = tenon.iota %x : (tensor<1xi64>) -> tensor<?xi64, #tenon.dims<u0>>
// CHECK-NEXT: func.return %y : tensor<?xi64, #tenon.dims<u0>>
func.func @iota(%x: tensor<1xi64>) -> tensor<?xi64, #tenon.dims<u0>> {
  %y = tenon.iota %x : (tensor<1xi64>) -> tensor<?xi64, #tenon.dims<u0>>
  return %y : tensor<?xi64, #tenon.dims<u0>>
}
