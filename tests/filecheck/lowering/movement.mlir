// RUN: tenon-opt %s --split-input-file -p tenon-lower-to-trt | filecheck %s
// RUN: tenon-opt %s --split-input-file -p tenon-lower-to-trt --print-op-generic | tenon-opt --split-input-file | filecheck %s

// CHECK-LABEL: @identity(
// CHECK-NEXT: func.return %x
func.func @identity(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.identity %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @stop_gradient(
// CHECK-NEXT: func.return %x
func.func @stop_gradient(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.stop_gradient %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @transpose(
// CHECK-NEXT: %y = trt.shuffle %x first_transpose = [2, 0, 1]
// CHECK-NEXT: func.return %y
func.func @transpose(%x: tensor<2x3x4xf32>) -> tensor<4x2x3xf32> {
  %y = tenon.transpose %x permutation = [2, 0, 1] : (tensor<2x3x4xf32>) -> tensor<4x2x3xf32>
  return %y : tensor<4x2x3xf32>
}

// -----

// CHECK-LABEL: @slice(
// CHECK-NEXT: %0 = trt.constant data = <[1] : tensor<1xi64>>
// CHECK-NEXT: %1 = trt.constant data = <[2] : tensor<1xi64>>
// CHECK-NEXT: %y = trt.slice %x, %0, %1, %0
// CHECK-NEXT: func.return %y
func.func @slice(%x: tensor<6xf32>) -> tensor<2xf32> {
  %sizes = tenon.constant data = <[1, 2, 1] : tensor<3xi64>> : () -> tensor<3xi64>
  %y = tenon.slice %x, %sizes axis = 0 : (tensor<6xf32>, tensor<3xi64>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @concat(
// CHECK-NEXT: %y = trt.concatenation %x, %w axis = 0
// CHECK-NEXT: func.return %y
func.func @concat(%x: tensor<2xf32>, %w: tensor<3xf32>) -> tensor<5xf32> {
  %y = tenon.concat %x, %w axis = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  return %y : tensor<5xf32>
}

// -----

// CHECK-LABEL: @gather(
// CHECK-NEXT: %y = trt.gather %x, %w
// CHECK-NEXT: func.return %y
func.func @gather(%x: tensor<4x3xf32>, %w: tensor<2xi64>) -> tensor<2x3xf32> {
  %y = tenon.gather %x, %w axis = 0 : (tensor<4x3xf32>, tensor<2xi64>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @gather_elements(
// CHECK-NEXT: %0 = trt.constant data = <[0] : tensor<1xi64>>
// CHECK-NEXT: %1 = trt.elementwise %w, %0 operation = LESS
// CHECK-NEXT: %2 = trt.constant data = <[4] : tensor<1xi64>>
// CHECK-NEXT: %3 = trt.elementwise %w, %2 operation = SUM
// CHECK-NEXT: %4 = trt.select %1, %3, %w
// CHECK-NEXT: %y = trt.gather %x, %4 mode = ELEMENT
// CHECK-NEXT: func.return %y
func.func @gather_elements(%x: tensor<4xf32>, %w: tensor<2xi64>) -> tensor<2xf32> {
  %y = tenon.gather_elements %x, %w axis = 0 : (tensor<4xf32>, tensor<2xi64>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @gather_nd(
// CHECK-NEXT: %0 = trt.constant data = <[4, 3] : tensor<2xi64>>
// CHECK-NEXT: %1 = trt.constant data = <[0] : tensor<1xi64>>
// CHECK-NEXT: %2 = trt.elementwise %w, %1 operation = LESS
// CHECK-NEXT: %3 = trt.elementwise %w, %0 operation = SUM
// CHECK-NEXT: %4 = trt.select %2, %3, %w
// CHECK-NEXT: %y = trt.gather %x, %4 mode = ND
// CHECK-NEXT: func.return %y
func.func @gather_nd(%x: tensor<4x3xf32>, %w: tensor<2xi64>) -> tensor<f32> {
  %y = tenon.gather_nd %x, %w : (tensor<4x3xf32>, tensor<2xi64>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: @scatter_nd(
// CHECK-NEXT: %0 = trt.constant data = <[0] : tensor<1x1xi64>>
// CHECK-NEXT: %1 = trt.elementwise %w, %0 operation = LESS
// CHECK-NEXT: %2 = trt.constant data = <[4] : tensor<1x1xi64>>
// CHECK-NEXT: %3 = trt.elementwise %w, %2 operation = SUM
// CHECK-NEXT: %4 = trt.select %1, %3, %w
// CHECK-NEXT: %y = trt.scatter %x, %4, %z mode = ND
// CHECK-NEXT: func.return %y
func.func @scatter_nd(%x: tensor<4x3xf32>, %w: tensor<2x1xi64>, %z: tensor<2x3xf32>) -> tensor<4x3xf32> {
  %y = tenon.scatter_nd %x, %w, %z : (tensor<4x3xf32>, tensor<2x1xi64>, tensor<2x3xf32>) -> tensor<4x3xf32>
  return %y : tensor<4x3xf32>
}
