// RUN: tenon-opt %s --split-input-file -p 'tenon-grad{wrt="x"},tenon-canonicalize' | filecheck %s

!x = tensor<1x2x?xf32, #tenon.dims<1, 2, n>>
!y = tensor<1x3x?xf32, #tenon.dims<1, 3, (n + 1) floordiv 2>>

// The input's own size says which of two lengths the stride came from.
// CHECK-LABEL: @conv
// CHECK: tenon.conv_transpose {{.*}} strides = [2] pads = [1, 1] : {{.*}} -> tensor<1x2x?xf32, #tenon.dims<1, 2, n>>
// CHECK-NEXT: return
func.func @conv(%x: !x, %w: tensor<3x2x3xf32>) -> !y {
  %y = tenon.conv %x, %w strides = [2] pads = [1, 1] : (!x, tensor<3x2x3xf32>) -> !y
  return %y : !y
}

// -----

// CHECK-LABEL: @kernel
// CHECK-NOT: tenon.conv_transpose
// CHECK: tenon.unfold
// CHECK: tenon.matmul
func.func @kernel(%data: tensor<2x2x5xf32>, %x: tensor<3x2x3xf32>) -> tensor<2x3x3xf32> {
  %y = tenon.conv %data, %x : (tensor<2x2x5xf32>, tensor<3x2x3xf32>) -> tensor<2x3x3xf32>
  return %y : tensor<2x3x3xf32>
}

// -----

// CHECK-LABEL: @max_pool
// CHECK-NOT: tenon.scatter_nd
// CHECK: tenon.reduce {{.*}} kind = min
// CHECK: tenon.fold
func.func @max_pool(%x: tensor<1x2x5xf32>) -> tensor<1x2x3xf32> {
  %kernel = tenon.constant data = <[3] : tensor<1xi64>> : () -> tensor<1xi64>
  %y = tenon.pool %x, %kernel kind = max : (tensor<1x2x5xf32>, tensor<1xi64>) -> tensor<1x2x3xf32>
  return %y : tensor<1x2x3xf32>
}

// -----

// CHECK-LABEL: @repeat
// CHECK: tenon.reshape {{.*}} -> tensor<3x2xf32>
// CHECK-NEXT: tenon.reduce {{.*}} kind = sum axes = [1]
// CHECK-NEXT: return
func.func @repeat(%x: tensor<3xf32>) -> tensor<6xf32> {
  %sizes = tenon.constant data = <[6] : tensor<1xi64>> : () -> tensor<1xi64>
  %y = tenon.resize %x, %sizes mode = nearest : (tensor<3xf32>, tensor<1xi64>) -> tensor<6xf32>
  return %y : tensor<6xf32>
}

// -----

// CHECK-LABEL: @linear
// CHECK-NOT: tenon.scatter_nd
// CHECK: tenon.gather
// CHECK-NOT: tenon.scatter_nd
func.func @linear(%x: tensor<3xf32>) -> tensor<7xf32> {
  %sizes = tenon.constant data = <[7] : tensor<1xi64>> : () -> tensor<1xi64>
  %y = tenon.resize %x, %sizes mode = linear : (tensor<3xf32>, tensor<1xi64>) -> tensor<7xf32>
  return %y : tensor<7xf32>
}

// -----

// CHECK-LABEL: @grid_sample
// CHECK: tenon.grid_sample
// CHECK: tenon.scatter_nd {{.*}} reduction = add
func.func @grid_sample(%x: tensor<1x1x3x3xf32>, %grid: tensor<1x2x2x2xf32>) -> tensor<1x1x2x2xf32> {
  %y = tenon.grid_sample %x, %grid : (tensor<1x1x3x3xf32>, tensor<1x2x2x2xf32>) -> tensor<1x1x2x2xf32>
  return %y : tensor<1x1x2x2xf32>
}
