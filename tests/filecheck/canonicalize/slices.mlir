// RUN: tenon-opt %s --split-input-file -p tenon-canonicalize | filecheck %s

// CHECK-LABEL: @drop_whole_slice(
// CHECK-NEXT: return %x :
func.func @drop_whole_slice(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tenon.constant data = <[0, 4, 1] : tensor<3xi64>> : () -> tensor<3xi64>
  %1 = tenon.slice %x, %0 axis = 0 : (tensor<4xf32>, tensor<3xi64>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// -----

// CHECK-LABEL: @merge_slices(
// CHECK-NEXT: %0 = tenon.constant data = <[7, 2, -2] : tensor<3xi64>>
// CHECK-NEXT: %1 = tenon.slice %x, %0 axis = 0
// CHECK-NEXT: return %1 :
func.func @merge_slices(%x: tensor<9xf32>) -> tensor<2xf32> {
  %0 = tenon.constant data = <[1, 4, 2] : tensor<3xi64>> : () -> tensor<3xi64>
  %1 = tenon.slice %x, %0 axis = 0 : (tensor<9xf32>, tensor<3xi64>) -> tensor<4xf32>
  %2 = tenon.constant data = <[3, 2, -1] : tensor<3xi64>> : () -> tensor<3xi64>
  %3 = tenon.slice %1, %2 axis = 0 : (tensor<4xf32>, tensor<3xi64>) -> tensor<2xf32>
  return %3 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @keep_the_bounds_of_merged_slices(
// CHECK-SAME: #tenon.condition<6 at_most n,
// CHECK-NEXT: %0 = tenon.constant data = <[2, 1, 1] : tensor<3xi64>>
// CHECK-NEXT: %1 = tenon.slice %x, %0 axis = 0
// CHECK-NEXT: return %1 :
func.func @keep_the_bounds_of_merged_slices(%x: tensor<?xf32, #tenon.dims<n>>) -> tensor<1xf32> {
  %0 = tenon.constant data = <[2, 4, 1] : tensor<3xi64>> : () -> tensor<3xi64>
  %1 = tenon.slice %x, %0 axis = 0 : (tensor<?xf32, #tenon.dims<n>>, tensor<3xi64>) -> tensor<4xf32>
  %2 = tenon.constant data = <[0, 1, 1] : tensor<3xi64>> : () -> tensor<3xi64>
  %3 = tenon.slice %1, %2 axis = 0 : (tensor<4xf32>, tensor<3xi64>) -> tensor<1xf32>
  return %3 : tensor<1xf32>
}

// -----

// CHECK-LABEL: @slice_before_broadcast(
// CHECK-NEXT: %0 = tenon.constant data = <[2, 3] : tensor<2xi64>>
// CHECK-NEXT: %1 = tenon.broadcast_to %x, %0
// CHECK-NEXT: return %1 :
func.func @slice_before_broadcast(%x: tensor<3xf32>) -> tensor<2x3xf32> {
  %0 = tenon.constant data = <[5, 3] : tensor<2xi64>> : () -> tensor<2xi64>
  %1 = tenon.broadcast_to %x, %0 : (tensor<3xf32>, tensor<2xi64>) -> tensor<5x3xf32>
  %2 = tenon.constant data = <[1, 2, 1] : tensor<3xi64>> : () -> tensor<3xi64>
  %3 = tenon.slice %1, %2 axis = 0 : (tensor<5x3xf32>, tensor<3xi64>) -> tensor<2x3xf32>
  return %3 : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @slice_one_part(
// CHECK-NEXT: %0 = tenon.constant data = <[1, 2, 1] : tensor<3xi64>>
// CHECK-NEXT: %1 = tenon.slice %y, %0 axis = 0
// CHECK-NEXT: return %1 :
func.func @slice_one_part(%x: tensor<2xf32>, %y: tensor<4xf32>) -> tensor<2xf32> {
  %0 = tenon.concat %x, %y axis = 0 : (tensor<2xf32>, tensor<4xf32>) -> tensor<6xf32>
  %1 = tenon.constant data = <[3, 2, 1] : tensor<3xi64>> : () -> tensor<3xi64>
  %2 = tenon.slice %0, %1 axis = 0 : (tensor<6xf32>, tensor<3xi64>) -> tensor<2xf32>
  return %2 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @gather_one_part(
// CHECK-NEXT: return %y :
func.func @gather_one_part(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.reshape %x target = [1, 2] : (tensor<2xf32>) -> tensor<1x2xf32>
  %1 = tenon.reshape %y target = [1, 2] : (tensor<2xf32>) -> tensor<1x2xf32>
  %2 = tenon.concat %0, %1 axis = 0 : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<2x2xf32>
  %3 = tenon.constant data = <[-1] : tensor<i64>> : () -> tensor<i64>
  %4 = tenon.gather %2, %3 axis = 0 : (tensor<2x2xf32>, tensor<i64>) -> tensor<2xf32>
  return %4 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @drop_empty_parts(
// CHECK-NEXT: return %y :
func.func @drop_empty_parts(%x: tensor<0xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tenon.concat %x, %y axis = 0 : (tensor<0xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// CHECK-LABEL: @flatten_concats(
// CHECK-NEXT: %0 = tenon.concat %x, %y, %x axis = 0
// CHECK-NEXT: return %0 :
func.func @flatten_concats(%x: tensor<2xf32>, %y: tensor<4xf32>) -> tensor<8xf32> {
  %0 = tenon.concat %x, %y axis = 0 : (tensor<2xf32>, tensor<4xf32>) -> tensor<6xf32>
  %1 = tenon.concat %0, %x axis = 0 : (tensor<6xf32>, tensor<2xf32>) -> tensor<8xf32>
  return %1 : tensor<8xf32>
}

// -----

// CHECK-LABEL: @join_adjacent_slices(
// CHECK-NEXT: return %x :
func.func @join_adjacent_slices(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tenon.constant data = <[0, 1, 1] : tensor<3xi64>> : () -> tensor<3xi64>
  %1 = tenon.slice %x, %0 axis = 0 : (tensor<4xf32>, tensor<3xi64>) -> tensor<1xf32>
  %2 = tenon.constant data = <[1, 3, 1] : tensor<3xi64>> : () -> tensor<3xi64>
  %3 = tenon.slice %x, %2 axis = 0 : (tensor<4xf32>, tensor<3xi64>) -> tensor<3xf32>
  %4 = tenon.concat %1, %3 axis = 0 : (tensor<1xf32>, tensor<3xf32>) -> tensor<4xf32>
  return %4 : tensor<4xf32>
}

// -----

// The index error becomes a condition.
// CHECK-LABEL: @gather_run_by_slice(
// CHECK-SAME: #tenon.condition<n at_most 8,
// CHECK-NEXT: %0 = tenon.dims %x values = [0, dim(0, 0), 1] shape = [3]
// CHECK-NEXT: %1 = tenon.slice %table, %0 axis = 0
// CHECK-NEXT: return %1 :
func.func @gather_run_by_slice(%table: tensor<8x2xf32>, %x: tensor<?xf32, #tenon.dims<n>>) -> tensor<?x2xf32, #tenon.dims<n, 2>> {
  %0 = tenon.dims %x values = [dim(0, 0)] shape = [1] : (tensor<?xf32, #tenon.dims<n>>) -> tensor<1xi64>
  %1 = tenon.iota %0 : (tensor<1xi64>) -> tensor<?xi64, #tenon.dims<n>>
  %2 = tenon.gather %table, %1 axis = 0 : (tensor<8x2xf32>, tensor<?xi64, #tenon.dims<n>>) -> tensor<?x2xf32, #tenon.dims<n, 2>>
  return %2 : tensor<?x2xf32, #tenon.dims<n, 2>>
}

// -----

// CHECK-LABEL: @keep_a_gather_that_is_out_of_range(
// CHECK-NEXT: %0 = tenon.constant data = <[2, 3] : tensor<2xi64>>
// CHECK-NEXT: %1 = tenon.gather %x, %0 axis = 0
// CHECK-NEXT: return %1 :
func.func @keep_a_gather_that_is_out_of_range(%x: tensor<3xf32>) -> tensor<2xf32> {
  %0 = tenon.constant data = <[2, 3] : tensor<2xi64>> : () -> tensor<2xi64>
  %1 = tenon.gather %x, %0 axis = 0 : (tensor<3xf32>, tensor<2xi64>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @gather_row_by_slice(
// CHECK-NEXT: %0 = tenon.constant data = <[1, 2, 1] : tensor<3xi64>>
// CHECK-NEXT: %1 = tenon.slice %x, %0 axis = 1
// CHECK-NEXT: return %1 :
func.func @gather_row_by_slice(%x: tensor<1x4xf32>) -> tensor<1x2xf32> {
  %0 = tenon.constant data = <[1, 2] : tensor<1x2xi64>> : () -> tensor<1x2xi64>
  %1 = tenon.gather_elements %x, %0 axis = 1 : (tensor<1x4xf32>, tensor<1x2xi64>) -> tensor<1x2xf32>
  return %1 : tensor<1x2xf32>
}

// -----

// CHECK-LABEL: @gather_all_by_reshape(
// CHECK-NEXT: return %x :
func.func @gather_all_by_reshape(%x: tensor<?x?xf32, #tenon.dims<n, m>>) -> tensor<?x?xf32, #tenon.dims<n, m>> {
  %0 = tenon.dims %x values = [dim(0, 0)] shape = [1] : (tensor<?x?xf32, #tenon.dims<n, m>>) -> tensor<1xi64>
  %1 = tenon.iota %0 : (tensor<1xi64>) -> tensor<?xi64, #tenon.dims<n>>
  %2 = tenon.reshape %1 target = [0, 1] : (tensor<?xi64, #tenon.dims<n>>) -> tensor<?x1xi64, #tenon.dims<n, 1>>
  %3 = tenon.dims %x values = [dim(0, 0), dim(0, 1)] shape = [2] : (tensor<?x?xf32, #tenon.dims<n, m>>) -> tensor<2xi64>
  %4 = tenon.broadcast_to %2, %3 : (tensor<?x1xi64, #tenon.dims<n, 1>>, tensor<2xi64>) -> tensor<?x?xi64, #tenon.dims<n, m>>
  %5 = tenon.reshape %4 target = [0, 0, 1] : (tensor<?x?xi64, #tenon.dims<n, m>>) -> tensor<?x?x1xi64, #tenon.dims<n, m, 1>>
  %6 = tenon.dims %x values = [dim(0, 1)] shape = [1] : (tensor<?x?xf32, #tenon.dims<n, m>>) -> tensor<1xi64>
  %7 = tenon.iota %6 : (tensor<1xi64>) -> tensor<?xi64, #tenon.dims<m>>
  %8 = tenon.dims %x values = [dim(0, 0), dim(0, 1)] shape = [2] : (tensor<?x?xf32, #tenon.dims<n, m>>) -> tensor<2xi64>
  %9 = tenon.broadcast_to %7, %8 : (tensor<?xi64, #tenon.dims<m>>, tensor<2xi64>) -> tensor<?x?xi64, #tenon.dims<n, m>>
  %10 = tenon.reshape %9 target = [0, 0, 1] : (tensor<?x?xi64, #tenon.dims<n, m>>) -> tensor<?x?x1xi64, #tenon.dims<n, m, 1>>
  %11 = tenon.concat %5, %10 axis = 2 : (tensor<?x?x1xi64, #tenon.dims<n, m, 1>>, tensor<?x?x1xi64, #tenon.dims<n, m, 1>>) -> tensor<?x?x2xi64, #tenon.dims<n, m, 2>>
  %12 = tenon.gather_nd %x, %11 : (tensor<?x?xf32, #tenon.dims<n, m>>, tensor<?x?x2xi64, #tenon.dims<n, m, 2>>) -> tensor<?x?xf32, #tenon.dims<n, m>>
  return %12 : tensor<?x?xf32, #tenon.dims<n, m>>
}

// -----

// CHECK-LABEL: @no_position_is_negative(
// CHECK-NEXT: %0 = tenon.constant data = <[false] : tensor<i1>>
// CHECK-NEXT: %1 = tenon.dims %x values = [dim(0, 0)] shape = [1]
// CHECK-NEXT: %2 = tenon.broadcast_to %0, %1
// CHECK-NEXT: return %2 :
func.func @no_position_is_negative(%x: tensor<?xf32, #tenon.dims<n>>) -> tensor<?xi1, #tenon.dims<n>> {
  %0 = tenon.dims %x values = [dim(0, 0)] shape = [1] : (tensor<?xf32, #tenon.dims<n>>) -> tensor<1xi64>
  %1 = tenon.iota %0 : (tensor<1xi64>) -> tensor<?xi64, #tenon.dims<n>>
  %2 = tenon.constant data = <[0] : tensor<i64>> : () -> tensor<i64>
  %3 = tenon.less %1, %2 : (tensor<?xi64, #tenon.dims<n>>, tensor<i64>) -> tensor<?xi1, #tenon.dims<n>>
  return %3 : tensor<?xi1, #tenon.dims<n>>
}

// -----

// CHECK-LABEL: @gather_whole_slices(
// CHECK: tenon.gather %x, %{{\w+}} axis = 0 : (tensor<5x3xf32>, tensor<4xi64>)
func.func @gather_whole_slices(%x: tensor<5x3xf32>, %i: tensor<4x1xi64>) -> tensor<4x3xf32> {
  %shape = tenon.constant data = <[4, 3] : tensor<2xi64>> : () -> tensor<2xi64>
  %wide = tenon.broadcast_to %i, %shape : (tensor<4x1xi64>, tensor<2xi64>) -> tensor<4x3xi64>
  %y = tenon.gather_elements %x, %wide axis = 0 : (tensor<5x3xf32>, tensor<4x3xi64>) -> tensor<4x3xf32>
  return %y : tensor<4x3xf32>
}

// -----

// CHECK-LABEL: @index_whole_slices(
// CHECK: tenon.scatter_nd %x, %{{\w+}}, %u reduction = add : (tensor<5x3xf32>, tensor<?x1xi64
func.func @index_whole_slices(%x: tensor<5x3xf32>, %i: tensor<?x1x1xi64, #tenon.dims<n, 1, 1>>, %u: tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<5x3xf32> {
  %shape = tenon.dims %i values = [dim(0, 0), 3, 1] shape = [3] : (tensor<?x1x1xi64, #tenon.dims<n, 1, 1>>) -> tensor<3xi64>
  %count = tenon.constant data = <[0, 1, 2] : tensor<3x1xi64>> : () -> tensor<3x1xi64>
  %rows = tenon.broadcast_to %i, %shape : (tensor<?x1x1xi64, #tenon.dims<n, 1, 1>>, tensor<3xi64>) -> tensor<?x3x1xi64, #tenon.dims<n, 3, 1>>
  %columns = tenon.broadcast_to %count, %shape : (tensor<3x1xi64>, tensor<3xi64>) -> tensor<?x3x1xi64, #tenon.dims<n, 3, 1>>
  %tuples = tenon.concat %rows, %columns axis = 2 : (tensor<?x3x1xi64, #tenon.dims<n, 3, 1>>, tensor<?x3x1xi64, #tenon.dims<n, 3, 1>>) -> tensor<?x3x2xi64, #tenon.dims<n, 3, 2>>
  %y = tenon.scatter_nd %x, %tuples, %u reduction = add : (tensor<5x3xf32>, tensor<?x3x2xi64, #tenon.dims<n, 3, 2>>, tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<5x3xf32>
  return %y : tensor<5x3xf32>
}
