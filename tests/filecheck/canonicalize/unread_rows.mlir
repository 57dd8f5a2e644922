// RUN: tenon-opt %s --split-input-file -p tenon-optimize | filecheck %s

// CHECK-LABEL: @first_row(
// CHECK-SAME: #tenon.condition<1 at_most n,
// CHECK-NEXT: %0 = tenon.constant data = <[0, 1, 1] : tensor<3xi64>>
// CHECK-NEXT: %1 = tenon.slice %x, %0 axis = 0
// CHECK-NEXT: %2 = tenon.matmul %1, %w
// CHECK-NEXT: %3 = tenon.exp %2
// CHECK-NEXT: %4 = tenon.add %3, %1
// CHECK-NEXT: %5 = tenon.reshape %4 target = [4]
// CHECK-NEXT: return %5 :
func.func @first_row(%x: tensor<?x4xf32, #tenon.dims<n, 4>>, %w: tensor<4x4xf32>) -> tensor<4xf32> {
  %0 = tenon.matmul %x, %w : (tensor<?x4xf32, #tenon.dims<n, 4>>, tensor<4x4xf32>) -> tensor<?x4xf32, #tenon.dims<n, 4>>
  %1 = tenon.exp %0 : (tensor<?x4xf32, #tenon.dims<n, 4>>) -> tensor<?x4xf32, #tenon.dims<n, 4>>
  %2 = tenon.add %1, %x : (tensor<?x4xf32, #tenon.dims<n, 4>>, tensor<?x4xf32, #tenon.dims<n, 4>>) -> tensor<?x4xf32, #tenon.dims<n, 4>>
  %3 = tenon.constant data = <[0] : tensor<i64>> : () -> tensor<i64>
  %4 = tenon.gather %2, %3 axis = 0 : (tensor<?x4xf32, #tenon.dims<n, 4>>, tensor<i64>) -> tensor<4xf32>
  return %4 : tensor<4xf32>
}

// -----

// CHECK-LABEL: @keep_rows_that_are_read(
// CHECK-NEXT: %0 = tenon.matmul %x, %w
// CHECK-NEXT: %1 = tenon.constant data = <[0, 1, 1] : tensor<3xi64>>
// CHECK-NEXT: %2 = tenon.slice %0, %1 axis = 0
// CHECK-NEXT: return %2, %0 :
func.func @keep_rows_that_are_read(%x: tensor<8x4xf32>, %w: tensor<4x4xf32>) -> (tensor<1x4xf32>, tensor<8x4xf32>) {
  %0 = tenon.matmul %x, %w : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
  %1 = tenon.constant data = <[0, 1, 1] : tensor<3xi64>> : () -> tensor<3xi64>
  %2 = tenon.slice %0, %1 axis = 0 : (tensor<8x4xf32>, tensor<3xi64>) -> tensor<1x4xf32>
  return %2, %0 : tensor<1x4xf32>, tensor<8x4xf32>
}

// -----

// CHECK-LABEL: @keep_rows_that_a_softmax_mixes(
// CHECK-NEXT: %0 = tenon.matmul %x, %w
// CHECK-NEXT: %1 = tenon.softmax %0 axis = 0
// CHECK-NEXT: %2 = tenon.constant data = <[0, 1, 1] : tensor<3xi64>>
// CHECK-NEXT: %3 = tenon.slice %1, %2 axis = 0
// CHECK-NEXT: return %3 :
func.func @keep_rows_that_a_softmax_mixes(%x: tensor<8x4xf32>, %w: tensor<4x4xf32>) -> tensor<1x4xf32> {
  %0 = tenon.matmul %x, %w : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
  %1 = tenon.softmax %0 axis = 0 : (tensor<8x4xf32>) -> tensor<8x4xf32>
  %2 = tenon.constant data = <[0, 1, 1] : tensor<3xi64>> : () -> tensor<3xi64>
  %3 = tenon.slice %1, %2 axis = 0 : (tensor<8x4xf32>, tensor<3xi64>) -> tensor<1x4xf32>
  return %3 : tensor<1x4xf32>
}
