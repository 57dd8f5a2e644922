// RUN: tenon-opt %s --split-input-file -p 'tenon-grad{wrt=x of=y},tenon-canonicalize' | filecheck %s

// CHECK-LABEL: @matmul(
// CHECK-NEXT: %y = tenon.matmul %x, %w transpose_rhs = true
// CHECK-NEXT: %1 = tenon.matmul %0, %w
// CHECK-NEXT: func.return %y, %1
func.func @matmul(%x: tensor<5x2x3xf32>, %w: tensor<4x3xf32>) -> tensor<5x2x4xf32> {
  %y = tenon.matmul %x, %w transpose_rhs = true : (tensor<5x2x3xf32>, tensor<4x3xf32>) -> tensor<5x2x4xf32>
  return %y : tensor<5x2x4xf32>
}

// -----

// CHECK-LABEL: @reduce_sum(
// CHECK-NEXT: %y = tenon.reduce %x kind = sum axes = [1]
// CHECK-NEXT: %1 = tenon.reshape %0 target = [2, 1]
// CHECK-NEXT: %2 = tenon.constant data = <[2, 3] : tensor<2xi64>>
// CHECK-NEXT: %3 = tenon.broadcast_to %1, %2
// CHECK-NEXT: func.return %y, %3
func.func @reduce_sum(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %y = tenon.reduce %x kind = sum axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @reduce_mean(
// CHECK-NEXT: %y = tenon.reduce %x kind = mean axes = [1]
// CHECK-NEXT: %1 = tenon.reshape %0 target = [2, 1]
// CHECK-NEXT: %2 = tenon.constant data = <[3.0] : tensor<f32>>
// CHECK-NEXT: %3 = tenon.div %1, %2
// CHECK-NEXT: %4 = tenon.constant data = <[2, 3] : tensor<2xi64>>
// CHECK-NEXT: %5 = tenon.broadcast_to %3, %4
// CHECK-NEXT: func.return %y, %5
func.func @reduce_mean(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %y = tenon.reduce %x kind = mean axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @reduce_max(
// CHECK-NEXT: %y = tenon.reduce %x kind = max axes = [1]
// CHECK-NEXT: %1 = tenon.reshape %0 target = [2, 1]
// CHECK-NEXT: %2 = tenon.reshape %y target = [2, 1]
// CHECK-NEXT: %3 = tenon.equal %x, %2
// CHECK-NEXT: %4 = tenon.cast %3 dtype = f32
// CHECK-NEXT: %5 = tenon.reduce %4 kind = sum axes = [1] keepdims = true
// CHECK-NEXT: %6 = tenon.div %1, %5
// CHECK-NEXT: %7 = tenon.constant data = <[0.0] : tensor<f32>>
// CHECK-NEXT: %8 = tenon.select %3, %6, %7
// CHECK-NEXT: func.return %y, %8
func.func @reduce_max(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %y = tenon.reduce %x kind = max axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @reduce_prod(
// CHECK-NEXT: %y = tenon.reduce %x kind = prod axes = [1]
// CHECK-NEXT: %1 = tenon.reshape %0 target = [2, 1]
// CHECK-NEXT: %2 = tenon.constant data = <[0.0] : tensor<f32>>
// CHECK-NEXT: %3 = tenon.equal %x, %2
// CHECK-NEXT: %4 = tenon.cast %3 dtype = f32
// CHECK-NEXT: %5 = tenon.reduce %4 kind = sum axes = [1] keepdims = true
// CHECK-NEXT: %6 = tenon.sub %5, %4
// CHECK-NEXT: %7 = tenon.select %3, %x, %2
// CHECK-NEXT: %8 = tenon.reduce %7 kind = sum axes = [1] keepdims = true
// CHECK-NEXT: %9 = tenon.sub %8, %7
// CHECK-NEXT: %10 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %11 = tenon.select %3, %10, %x
// CHECK-NEXT: %12 = tenon.reduce %11 kind = prod axes = [1] keepdims = true
// CHECK-NEXT: %13 = tenon.div %12, %11
// CHECK-NEXT: %14 = tenon.equal %6, %2
// CHECK-NEXT: %15 = tenon.equal %6, %10
// CHECK-NEXT: %16 = tenon.select %15, %9, %2
// CHECK-NEXT: %17 = tenon.select %14, %10, %16
// CHECK-NEXT: %18 = tenon.mul %13, %17
// CHECK-NEXT: %19 = tenon.mul %1, %18
// CHECK-NEXT: func.return %y, %19
func.func @reduce_prod(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %y = tenon.reduce %x kind = prod axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @cumsum(
// CHECK-NEXT: %y = tenon.cumsum %x axis = 1 exclusive = true
// CHECK-NEXT: %1 = tenon.cumsum %0 axis = 1 exclusive = true reverse = true
// CHECK-NEXT: func.return %y, %1
func.func @cumsum(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = tenon.cumsum %x axis = 1 exclusive = true : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @softmax(
// CHECK-NEXT: %y = tenon.softmax %x axis = 1
// CHECK-NEXT: %1 = tenon.mul %0, %y
// CHECK-NEXT: %2 = tenon.reduce %1 kind = sum axes = [1] keepdims = true
// CHECK-NEXT: %3 = tenon.sub %0, %2
// CHECK-NEXT: %4 = tenon.mul %y, %3
// CHECK-NEXT: func.return %y, %4
func.func @softmax(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = tenon.softmax %x axis = 1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @layer_norm(
// CHECK-NEXT: %y = tenon.layer_norm %x, %w, %z axes = [1] epsilon = 0.5
// CHECK-NEXT: %1 = tenon.reduce %x kind = mean axes = [1] keepdims = true
// CHECK-NEXT: %2 = tenon.sub %x, %1
// CHECK-NEXT: %3 = tenon.mul %2, %2
// CHECK-NEXT: %4 = tenon.reduce %3 kind = mean axes = [1] keepdims = true
// CHECK-NEXT: %5 = tenon.constant data = <[0.5] : tensor<f32>>
// CHECK-NEXT: %6 = tenon.add %4, %5
// CHECK-NEXT: %7 = tenon.sqrt %6
// CHECK-NEXT: %8 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %9 = tenon.div %8, %7
// CHECK-NEXT: %10 = tenon.mul %2, %9
// CHECK-NEXT: %11 = tenon.mul %0, %w
// CHECK-NEXT: %12 = tenon.reduce %11 kind = mean axes = [1] keepdims = true
// CHECK-NEXT: %13 = tenon.sub %11, %12
// CHECK-NEXT: %14 = tenon.mul %11, %10
// CHECK-NEXT: %15 = tenon.reduce %14 kind = mean axes = [1] keepdims = true
// CHECK-NEXT: %16 = tenon.mul %10, %15
// CHECK-NEXT: %17 = tenon.sub %13, %16
// CHECK-NEXT: %18 = tenon.mul %17, %9
// CHECK-NEXT: func.return %y, %18
func.func @layer_norm(%x: tensor<2x3xf32>, %w: tensor<3xf32>, %z: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.layer_norm %x, %w, %z axes = [1] epsilon = 0.5 : (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @rms_norm(
// CHECK-NEXT: %y = tenon.rms_norm %x axes = [1] epsilon = 0.5
// CHECK-NEXT: %1 = tenon.mul %0, %y
// CHECK-NEXT: %2 = tenon.reduce %1 kind = mean axes = [1] keepdims = true
// CHECK-NEXT: %3 = tenon.mul %x, %x
// CHECK-NEXT: %4 = tenon.reduce %3 kind = mean axes = [1] keepdims = true
// CHECK-NEXT: %5 = tenon.constant data = <[0.5] : tensor<f32>>
// CHECK-NEXT: %6 = tenon.add %4, %5
// CHECK-NEXT: %7 = tenon.sqrt %6
// CHECK-NEXT: %8 = tenon.mul %y, %2
// CHECK-NEXT: %9 = tenon.sub %0, %8
// CHECK-NEXT: %10 = tenon.div %9, %7
// CHECK-NEXT: func.return %y, %10
func.func @rms_norm(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = tenon.rms_norm %x axes = [1] epsilon = 0.5 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @attention(
// CHECK-NEXT: %y = tenon.attention %x, %w, %z, %u scale = 0.5
// CHECK-NEXT: %1 = tenon.constant data = <[0.5] : tensor<f32>>
// CHECK-NEXT: %2 = tenon.mul %x, %1
// CHECK-NEXT: %3 = tenon.matmul %2, %w transpose_rhs = true
// CHECK-NEXT: %4 = tenon.constant data = <[0xFF800000] : tensor<f32>>
// CHECK-NEXT: %5 = tenon.select %u, %3, %4
// CHECK-NEXT: %6 = tenon.softmax %5 axis = 1
// CHECK-NEXT: %7 = tenon.mul %0, %y
// CHECK-NEXT: %8 = tenon.reduce %7 kind = sum axes = [1] keepdims = true
// CHECK-NEXT: %9 = tenon.matmul %0, %z transpose_rhs = true
// CHECK-NEXT: %10 = tenon.sub %9, %8
// CHECK-NEXT: %11 = tenon.mul %6, %10
// CHECK-NEXT: %12 = tenon.constant data = <[0.0] : tensor<f32>>
// CHECK-NEXT: %13 = tenon.select %u, %11, %12
// CHECK-NEXT: %14 = tenon.matmul %13, %w
// CHECK-NEXT: %15 = tenon.mul %14, %1
// CHECK-NEXT: func.return %y, %15
func.func @attention(%x: tensor<2x4xf32>, %w: tensor<3x4xf32>, %z: tensor<3x5xf32>, %u: tensor<2x3xi1>) -> tensor<2x5xf32> {
  %y = tenon.attention %x, %w, %z, %u scale = 0.5 : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3x5xf32>, tensor<2x3xi1>) -> tensor<2x5xf32>
  return %y : tensor<2x5xf32>
}
