// RUN: tenon-opt %s --split-input-file -p tenon-canonicalize | filecheck %s

// CHECK-LABEL: @shape_of_to_dims(
// CHECK-NEXT: %0 = tenon.dims %x values = [dim(0, 0), 3] shape = [2]
// CHECK-NEXT: return %0 :
func.func @shape_of_to_dims(%x: tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<2xi64> {
  %0 = tenon.exp %x : (tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<?x3xf32, #tenon.dims<n, 3>>
  %1 = tenon.shape_of %0 : (tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<2xi64>
  return %1 : tensor<2xi64>
}

// -----

// CHECK-LABEL: @size_to_dims(
// CHECK-NEXT: %0 = tenon.dims %x values = [3*dim(0, 0)] shape = []
// CHECK-NEXT: %1 = tenon.constant data = <[1] : tensor<i64>>
// CHECK-NEXT: return %0, %1 :
func.func @size_to_dims(%x: tensor<?x3xf32, #tenon.dims<n, 3>>, %y: tensor<f32>) -> (tensor<i64>, tensor<i64>) {
  %0 = tenon.size %x : (tensor<?x3xf32, #tenon.dims<n, 3>>) -> tensor<i64>
  %1 = tenon.size %y : (tensor<f32>) -> tensor<i64>
  return %0, %1 : tensor<i64>, tensor<i64>
}

// -----

// CHECK-LABEL: @read_dims_at_their_source(
// CHECK-NEXT: %0 = tenon.reshape %x target = [-1, 4]
// CHECK-NEXT: return %0 :
func.func @read_dims_at_their_source(%x: tensor<?x?x4xf32, #tenon.dims<batch, seq, 4>>) -> tensor<?x?xf32, #tenon.dims<u0, u1>> {
  %0 = tenon.shape_of %x : (tensor<?x?x4xf32, #tenon.dims<batch, seq, 4>>) -> tensor<3xi64>
  %1 = tenon.constant data = <[0, 1, 1] : tensor<3xi64>> : () -> tensor<3xi64>
  %2 = tenon.slice %0, %1 axis = 0 : (tensor<3xi64>, tensor<3xi64>) -> tensor<1xi64>
  %3 = tenon.constant data = <[1, 1, 1] : tensor<3xi64>> : () -> tensor<3xi64>
  %4 = tenon.slice %0, %3 axis = 0 : (tensor<3xi64>, tensor<3xi64>) -> tensor<1xi64>
  %5 = tenon.mul %2, %4 : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  %6 = tenon.constant data = <[-1] : tensor<1xi64>> : () -> tensor<1xi64>
  %7 = tenon.concat %5, %6 axis = 0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  %8 = tenon.dynamic_reshape %x, %7 allowzero = true : (tensor<?x?x4xf32, #tenon.dims<batch, seq, 4>>, tensor<2xi64>) -> tensor<?x?xf32, #tenon.dims<u0, u1>>
  return %8 : tensor<?x?xf32, #tenon.dims<u0, u1>>
}

// -----

// The sum needs n <= 8, which decides the minimum.
// CHECK-LABEL: @narrow_dims(
// CHECK-SAME: #tenon.condition<n at_most 8,
// CHECK-NEXT: %0 = tenon.dims %x values = [0, dim(0, 0), 1] shape = [3]
// CHECK-NEXT: %1 = tenon.slice %table, %0 axis = 0
// CHECK-NEXT: %2 = tenon.add %1, %x
// CHECK-NEXT: return %2 :
func.func @narrow_dims(%table: tensor<8xf32>, %x: tensor<?xf32, #tenon.dims<n>>) -> tensor<?xf32, #tenon.dims<n>> {
  %0 = tenon.dims %x values = [0, min(dim(0, 0), 8), 1] shape = [3] : (tensor<?xf32, #tenon.dims<n>>) -> tensor<3xi64>
  %1 = tenon.slice %table, %0 axis = 0 : (tensor<8xf32>, tensor<3xi64>) -> tensor<?xf32, #tenon.dims<min(n, 8)>>
  %2 = tenon.add %1, %x : (tensor<?xf32, #tenon.dims<min(n, 8)>>, tensor<?xf32, #tenon.dims<n>>) -> tensor<?xf32, #tenon.dims<n>>
  return %2 : tensor<?xf32, #tenon.dims<n>>
}

// -----

// CHECK-LABEL: @keep_the_condition_of_a_merged_reshape(
// CHECK-SAME: #tenon.condition<n mod 3 equals 0,
// CHECK-NEXT: %0 = tenon.dims %x values = [3*(dim(0, 0) floordiv 3)] shape = [1]
// CHECK-NEXT: %1 = tenon.dynamic_reshape %x, %0 allowzero = true
// CHECK-NEXT: return %1 :
func.func @keep_the_condition_of_a_merged_reshape(%x: tensor<?xf32, #tenon.dims<n>>) -> tensor<?xf32, #tenon.dims<3*(n floordiv 3)>> {
  %0 = tenon.reshape %x target = [-1, 3] : (tensor<?xf32, #tenon.dims<n>>) -> tensor<?x3xf32, #tenon.dims<n floordiv 3, 3>>
  %1 = tenon.reshape %0 target = [-1] : (tensor<?x3xf32, #tenon.dims<n floordiv 3, 3>>) -> tensor<?xf32, #tenon.dims<3*(n floordiv 3)>>
  return %1 : tensor<?xf32, #tenon.dims<3*(n floordiv 3)>>
}

// -----

// CHECK-LABEL: @keep_weights(
// CHECK-NEXT: %0 = tenon.weight label = w data = <[1.0, 2.0] : tensor<2xf32>>
// CHECK-NEXT: %1 = tenon.exp %0
// CHECK-NEXT: %2 = tenon.add %x, %1
// CHECK-NEXT: return %2 :
func.func @keep_weights(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.weight label = w data = <[1.0, 2.0] : tensor<2xf32>> : () -> tensor<2xf32>
  %1 = tenon.exp %0 : (tensor<2xf32>) -> tensor<2xf32>
  %2 = tenon.add %x, %1 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %2 : tensor<2xf32>
}
