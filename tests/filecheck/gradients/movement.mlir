// RUN: tenon-opt %s --split-input-file -p 'tenon-grad{wrt=x of=y},tenon-canonicalize' | filecheck %s

// CHECK-LABEL: @identity(
// CHECK-NEXT: func.return %x, %0
func.func @identity(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.identity %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @transpose(
// CHECK-NEXT: %y = tenon.transpose %x permutation = [2, 0, 1]
// CHECK-NEXT: %1 = tenon.transpose %0 permutation = [1, 2, 0]
// CHECK-NEXT: func.return %y, %1
func.func @transpose(%x: tensor<2x3x4xf32>) -> tensor<4x2x3xf32> {
  %y = tenon.transpose %x permutation = [2, 0, 1] : (tensor<2x3x4xf32>) -> tensor<4x2x3xf32>
  return %y : tensor<4x2x3xf32>
}

// -----

// CHECK-LABEL: @slice(
// CHECK-NEXT: %sizes = tenon.constant data = <[1, 2, 1] : tensor<3xi64>>
// CHECK-NEXT: %y = tenon.slice %x, %sizes axis = 0
// CHECK-NEXT: %1 = tenon.constant data = <[0.0] : tensor<1xf32>>
// CHECK-NEXT: %2 = tenon.constant data = <[0.0, 0.0, 0.0] : tensor<3xf32>>
// CHECK-NEXT: %3 = tenon.concat %1, %0, %2 axis = 0
// CHECK-NEXT: func.return %y, %3
func.func @slice(%x: tensor<6xf32>) -> tensor<2xf32> {
  %sizes = tenon.constant data = <[1, 2, 1] : tensor<3xi64>> : () -> tensor<3xi64>
  %y = tenon.slice %x, %sizes axis = 0 : (tensor<6xf32>, tensor<3xi64>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @concat(
// CHECK-NEXT: %y = tenon.concat %x, %w axis = 0
// CHECK-NEXT: %1 = tenon.constant data = <[0, 2, 1] : tensor<3xi64>>
// CHECK-NEXT: %2 = tenon.slice %0, %1 axis = 0
// CHECK-NEXT: func.return %y, %2
func.func @concat(%x: tensor<2xf32>, %w: tensor<3xf32>) -> tensor<5xf32> {
  %y = tenon.concat %x, %w axis = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  return %y : tensor<5xf32>
}

// -----

// CHECK-LABEL: @gather(
// CHECK-NEXT: %y = tenon.gather %x, %w axis = 0
// CHECK-NEXT: %1 = tenon.constant data = <[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0] : tensor<4x3xf32>>
// CHECK-NEXT: %2 = tenon.reshape %w target = [2, 1]
// CHECK-NEXT: %3 = tenon.scatter_nd %1, %2, %0 reduction = add
// CHECK-NEXT: func.return %y, %3
func.func @gather(%x: tensor<4x3xf32>, %w: tensor<2xi64>) -> tensor<2x3xf32> {
  %y = tenon.gather %x, %w axis = 0 : (tensor<4x3xf32>, tensor<2xi64>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @gather_elements(
// CHECK-NEXT: %y = tenon.gather_elements %x, %w axis = 0
// CHECK-NEXT: %1 = tenon.reshape %w target = [2, 1]
// CHECK-NEXT: %2 = tenon.constant data = <[0.0, 0.0, 0.0, 0.0] : tensor<4xf32>>
// CHECK-NEXT: %3 = tenon.scatter_nd %2, %1, %0 reduction = add
// CHECK-NEXT: func.return %y, %3
func.func @gather_elements(%x: tensor<4xf32>, %w: tensor<2xi64>) -> tensor<2xf32> {
  %y = tenon.gather_elements %x, %w axis = 0 : (tensor<4xf32>, tensor<2xi64>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @gather_nd(
// CHECK-NEXT: %y = tenon.gather_nd %x, %w
// CHECK-NEXT: %0 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %1 = tenon.constant data = <[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0] : tensor<4x3xf32>>
// CHECK-NEXT: %2 = tenon.scatter_nd %1, %w, %0 reduction = add
// CHECK-NEXT: func.return %y, %2
func.func @gather_nd(%x: tensor<4x3xf32>, %w: tensor<2xi64>) -> tensor<f32> {
  %y = tenon.gather_nd %x, %w : (tensor<4x3xf32>, tensor<2xi64>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: @scatter_nd(
// CHECK-NEXT: %y = tenon.scatter_nd %x, %w, %z
// CHECK-NEXT: %1 = tenon.constant data = <[0.0, 0.0, 0.0, 0.0, 0.0, 0.0] : tensor<2x3xf32>>
// CHECK-NEXT: %2 = tenon.scatter_nd %0, %w, %1
// CHECK-NEXT: func.return %y, %2
func.func @scatter_nd(%x: tensor<4x3xf32>, %w: tensor<2x1xi64>, %z: tensor<2x3xf32>) -> tensor<4x3xf32> {
  %y = tenon.scatter_nd %x, %w, %z : (tensor<4x3xf32>, tensor<2x1xi64>, tensor<2x3xf32>) -> tensor<4x3xf32>
  return %y : tensor<4x3xf32>
}
