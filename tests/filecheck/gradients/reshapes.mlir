// RUN: tenon-opt %s --split-input-file -p 'tenon-grad{wrt=x of=y},tenon-canonicalize' | filecheck %s

// CHECK-LABEL: @reshape(
// CHECK-NEXT: %y = tenon.reshape %x target = [0, 12]
// CHECK-NEXT: %1 = tenon.reshape %0 target = [0, 3, 4]
// CHECK-NEXT: func.return %y, %1
func.func @reshape(%x: tensor<?x3x4xf32, #tenon.dims<n, 3, 4>>) -> tensor<?x12xf32, #tenon.dims<n, 12>> {
  %y = tenon.reshape %x target = [0, -1] : (tensor<?x3x4xf32, #tenon.dims<n, 3, 4>>) -> tensor<?x12xf32, #tenon.dims<n, 12>>
  return %y : tensor<?x12xf32, #tenon.dims<n, 12>>
}

// -----

// CHECK-LABEL: @reshape_in_reverse(
// CHECK-NEXT: %y = tenon.reshape %x target = [6, 4]
// CHECK-NEXT: %1 = tenon.reshape %0 target = [2, 3, 4]
// CHECK-NEXT: func.return %y, %1
func.func @reshape_in_reverse(%x: tensor<2x3x4xf32>) -> tensor<6x4xf32> {
  %y = tenon.reshape %x target = [-1, 0] reverse = true : (tensor<2x3x4xf32>) -> tensor<6x4xf32>
  return %y : tensor<6x4xf32>
}

// -----

// CHECK-LABEL: @dynamic_reshape(
// CHECK-NEXT: %y = tenon.dynamic_reshape %x, %w
// CHECK-NEXT: %1 = tenon.dims %y values = [dim(0, 0), dim(0, 1)] shape = [2]
// CHECK-NEXT: %2 = tenon.dynamic_reshape %0, %1 allowzero = true
// CHECK-NEXT: %3 = tenon.dims %x values = [dim(0, 0), 4] shape = [2]
// CHECK-NEXT: %4 = tenon.dynamic_reshape %2, %3 allowzero = true
// CHECK-NEXT: func.return %y, %4
func.func @dynamic_reshape(%x: tensor<?x4xf32, #tenon.dims<n, 4>>, %w: tensor<2xi64>) -> tensor<?x?xf32, #tenon.dims<u0, u1>> {
  %y = tenon.dynamic_reshape %x, %w : (tensor<?x4xf32, #tenon.dims<n, 4>>, tensor<2xi64>) -> tensor<?x?xf32, #tenon.dims<u0, u1>>
  return %y : tensor<?x?xf32, #tenon.dims<u0, u1>>
}

// -----

// CHECK-LABEL: @reshape_like(
// CHECK-NEXT: %y = tenon.reshape %x target = [0, 2, 3]
// CHECK-NEXT: %1 = tenon.reshape %0 target = [0, 6]
// CHECK-NEXT: func.return %y, %1
func.func @reshape_like(%x: tensor<?x6xf32, #tenon.dims<n, 6>>, %w: tensor<2x3xf32>) -> tensor<?x2x3xf32, #tenon.dims<n, 2, 3>> {
  %y = tenon.reshape_like %x, %w lhs_begin = 1 : (tensor<?x6xf32, #tenon.dims<n, 6>>, tensor<2x3xf32>) -> tensor<?x2x3xf32, #tenon.dims<n, 2, 3>>
  return %y : tensor<?x2x3xf32, #tenon.dims<n, 2, 3>>
}

// -----

// CHECK-LABEL: @broadcast_to(
// CHECK-NEXT: %sizes = tenon.constant data = <[2, 3] : tensor<2xi64>>
// CHECK-NEXT: %y = tenon.broadcast_to %x, %sizes
// CHECK-NEXT: %1 = tenon.reduce %0 kind = sum axes = [0]
// CHECK-NEXT: func.return %y, %1
func.func @broadcast_to(%x: tensor<3xf32>) -> tensor<2x3xf32> {
  %sizes = tenon.constant data = <[2, 3] : tensor<2xi64>> : () -> tensor<2xi64>
  %y = tenon.broadcast_to %x, %sizes : (tensor<3xf32>, tensor<2xi64>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @broadcast_to_like(
// CHECK-NEXT: %1 = tenon.dims %w values = [2, dim(0, 1)] shape = [2]
// CHECK-NEXT: %y = tenon.broadcast_to %x, %1
// CHECK-NEXT: %2 = tenon.reduce %0 kind = sum axes = [0]
// CHECK-NEXT: %3 = tenon.dims %x, %w values = [if_less(dim(0, 0), 1, 1, if_less(1, dim(0, 0), 1, dim(1, 1))), dim(0, 0)] shape = [2]
// CHECK-NEXT: %4 = tenon.dynamic_reshape %2, %3 allowzero = true
// CHECK-NEXT: %5 = tenon.reduce %4 kind = sum axes = [0]
// CHECK-NEXT: func.return %y, %5
func.func @broadcast_to_like(%x: tensor<?xf32, #tenon.dims<m>>, %w: tensor<2x?xf32, #tenon.dims<2, n>>) -> tensor<2x?xf32, #tenon.dims<2, n>> {
  %y = tenon.broadcast_to_like %x, %w : (tensor<?xf32, #tenon.dims<m>>, tensor<2x?xf32, #tenon.dims<2, n>>) -> tensor<2x?xf32, #tenon.dims<2, n>>
  return %y : tensor<2x?xf32, #tenon.dims<2, n>>
}

// -----

// CHECK-LABEL: @collapse_sum_to(
// CHECK-NEXT: %y = tenon.reduce %x kind = sum axes = [0] keepdims = true
// CHECK-NEXT: %1 = tenon.constant data = <[2, 3] : tensor<2xi64>>
// CHECK-NEXT: %2 = tenon.broadcast_to %0, %1
// CHECK-NEXT: func.return %y, %2
func.func @collapse_sum_to(%x: tensor<2x3xf32>) -> tensor<1x3xf32> {
  %sizes = tenon.constant data = <[1, 3] : tensor<2xi64>> : () -> tensor<2xi64>
  %y = tenon.collapse_sum_to %x, %sizes : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}

// -----

// CHECK-LABEL: @collapse_sum_like(
// CHECK-NEXT: %1 = tenon.reduce %x kind = sum axes = [0]
// CHECK-NEXT: %2 = tenon.dims %w, %x values = [if_less(dim(0, 0), 1, 1, if_less(1, dim(0, 0), 1, dim(1, 1))), dim(0, 0)] shape = [2]
// CHECK-NEXT: %3 = tenon.dynamic_reshape %1, %2 allowzero = true
// CHECK-NEXT: %y = tenon.reduce %3 kind = sum axes = [0]
// CHECK-NEXT: %4 = tenon.reshape %0 target = [1, -1]
// CHECK-NEXT: %5 = tenon.broadcast_to %4, %2
// CHECK-NEXT: %6 = tenon.dims %x values = [1, dim(0, 1)] shape = [2]
// CHECK-NEXT: %7 = tenon.dynamic_reshape %5, %6 allowzero = true
// CHECK-NEXT: %8 = tenon.dims %x values = [2, dim(0, 1)] shape = [2]
// CHECK-NEXT: %9 = tenon.broadcast_to %7, %8
// CHECK-NEXT: func.return %y, %9
func.func @collapse_sum_like(%x: tensor<2x?xf32, #tenon.dims<2, n>>, %w: tensor<?xf32, #tenon.dims<m>>) -> tensor<?xf32, #tenon.dims<m>> {
  %y = tenon.collapse_sum_like %x, %w : (tensor<2x?xf32, #tenon.dims<2, n>>, tensor<?xf32, #tenon.dims<m>>) -> tensor<?xf32, #tenon.dims<m>>
  return %y : tensor<?xf32, #tenon.dims<m>>
}
