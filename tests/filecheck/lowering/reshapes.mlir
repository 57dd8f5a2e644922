// RUN: tenon-opt %s --split-input-file -p tenon-lower-to-trt | filecheck %s
// RUN: tenon-opt %s --split-input-file -p tenon-lower-to-trt --print-op-generic | tenon-opt --split-input-file | filecheck %s

// CHECK-LABEL: @reshape(
// CHECK-NEXT: %0 = trt.constant data = <[0, 12] : tensor<2xi64>>
// CHECK-NEXT: %y = trt.shuffle %x, %0 zero_is_placeholder = true
// CHECK-NEXT: func.return %y
func.func @reshape(%x: tensor<?x3x4xf32, #tenon.dims<n, 3, 4>>) -> tensor<?x12xf32, #tenon.dims<n, 12>> {
  %y = tenon.reshape %x target = [0, -1] : (tensor<?x3x4xf32, #tenon.dims<n, 3, 4>>) -> tensor<?x12xf32, #tenon.dims<n, 12>>
  return %y : tensor<?x12xf32, #tenon.dims<n, 12>>
}

// -----

// CHECK-LABEL: @reshape_in_reverse(
// CHECK-NEXT: %0 = trt.constant data = <[6, 4] : tensor<2xi64>>
// CHECK-NEXT: %y = trt.shuffle %x, %0
// CHECK-NEXT: func.return %y
func.func @reshape_in_reverse(%x: tensor<2x3x4xf32>) -> tensor<6x4xf32> {
  %y = tenon.reshape %x target = [-1, 0] reverse = true : (tensor<2x3x4xf32>) -> tensor<6x4xf32>
  return %y : tensor<6x4xf32>
}

// -----

// CHECK-LABEL: @dynamic_reshape(
// CHECK-NEXT: %y = trt.shuffle %x, %w zero_is_placeholder = true
// CHECK-NEXT: func.return %y
func.func @dynamic_reshape(%x: tensor<?x4xf32, #tenon.dims<n, 4>>, %w: tensor<2xi64>) -> tensor<?x?xf32, #tenon.dims<u0, u1>> {
  %y = tenon.dynamic_reshape %x, %w : (tensor<?x4xf32, #tenon.dims<n, 4>>, tensor<2xi64>) -> tensor<?x?xf32, #tenon.dims<u0, u1>>
  return %y : tensor<?x?xf32, #tenon.dims<u0, u1>>
}

// -----

// CHECK-LABEL: @reshape_like(
// CHECK-NEXT: %0 = trt.constant data = <[0, 2, 3] : tensor<3xi64>>
// CHECK-NEXT: %y = trt.shuffle %x, %0 zero_is_placeholder = true
// CHECK-NEXT: func.return %y
func.func @reshape_like(%x: tensor<?x6xf32, #tenon.dims<n, 6>>, %w: tensor<2x3xf32>) -> tensor<?x2x3xf32, #tenon.dims<n, 2, 3>> {
  %y = tenon.reshape_like %x, %w lhs_begin = 1 : (tensor<?x6xf32, #tenon.dims<n, 6>>, tensor<2x3xf32>) -> tensor<?x2x3xf32, #tenon.dims<n, 2, 3>>
  return %y : tensor<?x2x3xf32, #tenon.dims<n, 2, 3>>
}

// -----

// CHECK-LABEL: @broadcast_to(
// CHECK-NEXT: %0 = trt.constant data = <[1, 3] : tensor<2xi64>>
// CHECK-NEXT: %1 = trt.shuffle %x, %0
// CHECK-NEXT: %2 = trt.constant data = <[0, 0] : tensor<2xi64>>
// CHECK-NEXT: %3 = trt.constant data = <[2, 3] : tensor<2xi64>>
// CHECK-NEXT: %4 = trt.constant data = <[0, 1] : tensor<2xi64>>
// CHECK-NEXT: %y = trt.slice %1, %2, %3, %4
// CHECK-NEXT: func.return %y
func.func @broadcast_to(%x: tensor<3xf32>) -> tensor<2x3xf32> {
  %sizes = tenon.constant data = <[2, 3] : tensor<2xi64>> : () -> tensor<2xi64>
  %y = tenon.broadcast_to %x, %sizes : (tensor<3xf32>, tensor<2xi64>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @broadcast_to_like(
// CHECK-NEXT: %0 = trt.constant data = <[1, -1] : tensor<2xi64>>
// CHECK-NEXT: %1 = trt.shuffle %x, %0
// CHECK-NEXT: %2 = trt.constant data = <[0, 0] : tensor<2xi64>>
// CHECK-NEXT: %3 = trt.constant data = <[2] : tensor<1xi64>>
// CHECK-NEXT: %4 = trt.shape %w
// CHECK-NEXT: %5 = trt.constant data = <[1] : tensor<1xi64>>
// CHECK-NEXT: %6 = trt.slice %4, %5, %5, %5
// CHECK-NEXT: %7 = trt.concatenation %3, %6 axis = 0
// CHECK-NEXT: %8 = trt.constant data = <[0] : tensor<1xi64>>
// CHECK-NEXT: %9 = trt.shape %x
// CHECK-NEXT: %10 = trt.elementwise %5, %9 operation = LESS
// CHECK-NEXT: %11 = trt.select %10, %5, %8
// CHECK-NEXT: %12 = trt.elementwise %9, %5 operation = LESS
// CHECK-NEXT: %13 = trt.select %12, %5, %11
// CHECK-NEXT: %14 = trt.concatenation %8, %13 axis = 0
// CHECK-NEXT: %y = trt.slice %1, %2, %7, %14
// CHECK-NEXT: func.return %y
func.func @broadcast_to_like(%x: tensor<?xf32, #tenon.dims<m>>, %w: tensor<2x?xf32, #tenon.dims<2, n>>) -> tensor<2x?xf32, #tenon.dims<2, n>> {
  %y = tenon.broadcast_to_like %x, %w : (tensor<?xf32, #tenon.dims<m>>, tensor<2x?xf32, #tenon.dims<2, n>>) -> tensor<2x?xf32, #tenon.dims<2, n>>
  return %y : tensor<2x?xf32, #tenon.dims<2, n>>
}

// -----

// CHECK-LABEL: @collapse_sum_to(
// CHECK-NEXT: %y = trt.reduce %x kind = sum axes = [0] keepdims = true
// CHECK-NEXT: func.return %y
func.func @collapse_sum_to(%x: tensor<2x3xf32>) -> tensor<1x3xf32> {
  %sizes = tenon.constant data = <[1, 3] : tensor<2xi64>> : () -> tensor<2xi64>
  %y = tenon.collapse_sum_to %x, %sizes : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}

// -----

// CHECK-LABEL: @collapse_sum_like(
// CHECK-NEXT: %0 = trt.reduce %x kind = sum axes = [0]
// CHECK-NEXT: %1 = trt.shape %w
// CHECK-NEXT: %2 = trt.constant data = <[1] : tensor<1xi64>>
// CHECK-NEXT: %3 = trt.shape %x
// CHECK-NEXT: %4 = trt.slice %3, %2, %2, %2
// CHECK-NEXT: %5 = trt.elementwise %2, %1 operation = LESS
// CHECK-NEXT: %6 = trt.select %5, %2, %4
// CHECK-NEXT: %7 = trt.elementwise %1, %2 operation = LESS
// CHECK-NEXT: %8 = trt.select %7, %2, %6
// CHECK-NEXT: %9 = trt.concatenation %8, %1 axis = 0
// CHECK-NEXT: %10 = trt.shuffle %0, %9
// CHECK-NEXT: %y = trt.reduce %10 kind = sum axes = [0]
// CHECK-NEXT: func.return %y
func.func @collapse_sum_like(%x: tensor<2x?xf32, #tenon.dims<2, n>>, %w: tensor<?xf32, #tenon.dims<m>>) -> tensor<?xf32, #tenon.dims<m>> {
  %y = tenon.collapse_sum_like %x, %w : (tensor<2x?xf32, #tenon.dims<2, n>>, tensor<?xf32, #tenon.dims<m>>) -> tensor<?xf32, #tenon.dims<m>>
  return %y : tensor<?xf32, #tenon.dims<m>>
}

// -----

// CHECK-LABEL: @shape_of(
// CHECK-NEXT: %0 = trt.shape %x
// CHECK-NEXT: %1 = trt.constant data = <[0] : tensor<1xi64>>
// CHECK-NEXT: %2 = trt.constant data = <[1] : tensor<1xi64>>
// CHECK-NEXT: %3 = trt.slice %0, %1, %2, %2
// CHECK-NEXT: %4 = trt.constant data = <[3] : tensor<1xi64>>
// CHECK-NEXT: %y = trt.concatenation %3, %4 axis = 0
// CHECK-NEXT: func.return %y
func.func @shape_of(%x: tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<2xi64> {
  %y = tenon.shape_of %x : (tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<2xi64>
  return %y : tensor<2xi64>
}

// -----

// CHECK-LABEL: @size(
// CHECK-NEXT: %0 = trt.constant data = <[3] : tensor<1xi64>>
// CHECK-NEXT: %1 = trt.shape %x
// CHECK-NEXT: %2 = trt.constant data = <[0] : tensor<1xi64>>
// CHECK-NEXT: %3 = trt.constant data = <[1] : tensor<1xi64>>
// CHECK-NEXT: %4 = trt.slice %1, %2, %3, %3
// CHECK-NEXT: %5 = trt.elementwise %4, %0 operation = PROD
// CHECK-NEXT: %6 = trt.constant data = <[] : tensor<0xi64>>
// CHECK-NEXT: %y = trt.shuffle %5, %6
// CHECK-NEXT: func.return %y
func.func @size(%x: tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<i64> {
  %y = tenon.size %x : (tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<i64>
  return %y : tensor<i64>
}

// -----

// CHECK-LABEL: @iota(
// CHECK-NEXT: %y = trt.fill %x
// CHECK-NEXT: func.return %y
func.func @iota(%x: tensor<1xi64>) -> tensor<?xi64, #tenon.dims<u0>> {
  %y = tenon.iota %x : (tensor<1xi64>) -> tensor<?xi64, #tenon.dims<u0>>
  return %y : tensor<?xi64, #tenon.dims<u0>>
}
