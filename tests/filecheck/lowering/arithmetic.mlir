// RUN: tenon-opt %s --split-input-file -p tenon-lower-to-trt | filecheck %s
// RUN: tenon-opt %s --split-input-file -p tenon-lower-to-trt --print-op-generic | tenon-opt --split-input-file | filecheck %s

// CHECK-LABEL: @matmul(
// CHECK-NEXT: %0 = trt.constant data = <[1, 4, 3] : tensor<3xi64>>
// CHECK-NEXT: %1 = trt.shuffle %w, %0
// CHECK-NEXT: %y = trt.matrix_multiply %x, %1 transpose_rhs = true
// CHECK-NEXT: func.return %y
func.func @matmul(%x: tensor<5x2x3xf32>, %w: tensor<4x3xf32>) -> tensor<5x2x4xf32> {
  %y = tenon.matmul %x, %w transpose_rhs = true : (tensor<5x2x3xf32>, tensor<4x3xf32>) -> tensor<5x2x4xf32>
  return %y : tensor<5x2x4xf32>
}

// -----

// CHECK-LABEL: @reduce_sum(
// CHECK-NEXT: %y = trt.reduce %x kind = sum axes = [1]
// CHECK-NEXT: func.return %y
func.func @reduce_sum(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %y = tenon.reduce %x kind = sum axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @reduce_mean(
// CHECK-NEXT: %y = trt.reduce %x kind = mean axes = [1]
// CHECK-NEXT: func.return %y
func.func @reduce_mean(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %y = tenon.reduce %x kind = mean axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @reduce_max(
// CHECK-NEXT: %y = trt.reduce %x kind = max axes = [1]
// CHECK-NEXT: func.return %y
func.func @reduce_max(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %y = tenon.reduce %x kind = max axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @reduce_prod(
// CHECK-NEXT: %y = trt.reduce %x kind = prod axes = [1]
// CHECK-NEXT: func.return %y
func.func @reduce_prod(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %y = tenon.reduce %x kind = prod axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @cumsum(
// CHECK-NEXT: %y = trt.cumulative %x axis = 1 exclusive = true
// CHECK-NEXT: func.return %y
func.func @cumsum(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = tenon.cumsum %x axis = 1 exclusive = true : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @softmax(
// CHECK-NEXT: %y = trt.softmax %x axis = 1
// CHECK-NEXT: func.return %y
func.func @softmax(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = tenon.softmax %x axis = 1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @layer_norm(
// CHECK-NEXT: %0 = trt.constant data = <[1, 3] : tensor<2xi64>>
// CHECK-NEXT: %1 = trt.shuffle %w, %0
// CHECK-NEXT: %2 = trt.shuffle %z, %0
// CHECK-NEXT: %y = trt.normalization %x, %1, %2 axes = [1] epsilon = 0.5
// CHECK-NEXT: func.return %y
func.func @layer_norm(%x: tensor<2x3xf32>, %w: tensor<3xf32>, %z: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.layer_norm %x, %w, %z axes = [1] epsilon = 0.5 : (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @rms_norm(
// CHECK-NEXT: %0 = trt.elementwise %x, %x operation = PROD
// CHECK-NEXT: %1 = trt.reduce %0 kind = mean axes = [1] keepdims = true
// CHECK-NEXT: %2 = trt.constant data = <[0.5] : tensor<1x1xf32>>
// CHECK-NEXT: %3 = trt.elementwise %1, %2 operation = SUM
// CHECK-NEXT: %4 = trt.unary %3 operation = SQRT
// CHECK-NEXT: %y = trt.elementwise %x, %4 operation = DIV
// CHECK-NEXT: func.return %y
func.func @rms_norm(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = tenon.rms_norm %x axes = [1] epsilon = 0.5 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @attention(
// CHECK-NEXT: %0 = trt.constant data = <[0.5] : tensor<1x1xf32>>
// CHECK-NEXT: %1 = trt.elementwise %x, %0 operation = PROD
// CHECK-NEXT: %2 = trt.matrix_multiply %1, %w transpose_rhs = true
// CHECK-NEXT: %3 = trt.constant data = <[0xFF800000] : tensor<1x1xf32>>
// CHECK-NEXT: %4 = trt.select %u, %2, %3
// CHECK-NEXT: %5 = trt.softmax %4 axis = 1
// CHECK-NEXT: %y = trt.matrix_multiply %5, %z
// CHECK-NEXT: func.return %y
func.func @attention(%x: tensor<2x4xf32>, %w: tensor<3x4xf32>, %z: tensor<3x5xf32>, %u: tensor<2x3xi1>) -> tensor<2x5xf32> {
  %y = tenon.attention %x, %w, %z, %u scale = 0.5 : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3x5xf32>, tensor<2x3xi1>) -> tensor<2x5xf32>
  return %y : tensor<2x5xf32>
}
