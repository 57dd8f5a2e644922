// RUN: ROUNDTRIP

// CHECK-LABEL: @matmul(
// CHECK-NEXT: %y = tenon.matmul %x, %w transpose_rhs = true : (tensor<5x2x3xf32>, tensor<4x3xf32>) -> tensor<5x2x4xf32>
// CHECK-NEXT: func.return %y : tensor<5x2x4xf32>
func.func @matmul(%x: tensor<5x2x3xf32>, %w: tensor<4x3xf32>) -> tensor<5x2x4xf32> {
  %y = tenon.matmul %x, %w transpose_rhs = true : (tensor<5x2x3xf32>, tensor<4x3xf32>) -> tensor<5x2x4xf32>
  return %y : tensor<5x2x4xf32>
}

// -----

// CHECK-LABEL: @reduce_sum(
// CHECK-NEXT: %y = tenon.reduce %x kind = sum axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
// CHECK-NEXT: func.return %y : tensor<2xf32>
func.func @reduce_sum(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %y = tenon.reduce %x kind = sum axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @reduce_mean(
// CHECK-NEXT: %y = tenon.reduce %x kind = mean axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
// CHECK-NEXT: func.return %y : tensor<2xf32>
func.func @reduce_mean(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %y = tenon.reduce %x kind = mean axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @reduce_max(
// CHECK-NEXT: %y = tenon.reduce %x kind = max axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
// CHECK-NEXT: func.return %y : tensor<2xf32>
func.func @reduce_max(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %y = tenon.reduce %x kind = max axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @reduce_prod(
// CHECK-NEXT: %y = tenon.reduce %x kind = prod axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
// CHECK-NEXT: func.return %y : tensor<2xf32>
func.func @reduce_prod(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %y = tenon.reduce %x kind = prod axes = [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @cumsum(
// CHECK-NEXT: %y = tenon.cumsum %x axis = 1 exclusive = true : (tensor<2x3xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: func.return %y : tensor<2x3xf32>
func.func @cumsum(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = tenon.cumsum %x axis = 1 exclusive = true : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @softmax(
// CHECK-NEXT: %y = tenon.softmax %x axis = 1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: func.return %y : tensor<2x3xf32>
func.func @softmax(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = tenon.softmax %x axis = 1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @layer_norm(
// CHECK-NEXT: %y = tenon.layer_norm %x, %w, %z axes = [1] epsilon = 0.5 : (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: func.return %y : tensor<2x3xf32>
func.func @layer_norm(%x: tensor<2x3xf32>, %w: tensor<3xf32>, %z: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.layer_norm %x, %w, %z axes = [1] epsilon = 0.5 : (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @rms_norm(
// CHECK-NEXT: %y = tenon.rms_norm %x axes = [1] epsilon = 0.5 : (tensor<2x3xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: func.return %y : tensor<2x3xf32>
func.func @rms_norm(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = tenon.rms_norm %x axes = [1] epsilon = 0.5 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @attention(
// CHECK-NEXT: %y = tenon.attention %x, %w, %z, %u scale = 0.5 : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3x5xf32>, tensor<2x3xi1>) -> tensor<2x5xf32>
// CHECK-NEXT: func.return %y : tensor<2x5xf32>
func.func @attention(%x: tensor<2x4xf32>, %w: tensor<3x4xf32>, %z: tensor<3x5xf32>, %u: tensor<2x3xi1>) -> tensor<2x5xf32> {
  %y = tenon.attention %x, %w, %z, %u scale = 0.5 : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3x5xf32>, tensor<2x3xi1>) -> tensor<2x5xf32>
  return %y : tensor<2x5xf32>
}
