// RUN: tenon-opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK: tenon.matmul{{.*}}: both operands need at least two axes
func.func @f(%a: tensor<3xf32>, %b: tensor<3x2xf32>) {
  %y = tenon.matmul %a, %b : (tensor<3xf32>, tensor<3x2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.matmul{{.*}}: the contracted axes must match
func.func @f(%a: tensor<2x3xf32>, %b: tensor<4x2xf32>) {
  %y = tenon.matmul %a, %b : (tensor<2x3xf32>, tensor<4x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

// CHECK: tenon.matmul{{.*}}: the shapes must broadcast
func.func @f(%a: tensor<2x1x1xf32>, %b: tensor<3x1x1xf32>) {
  %y = tenon.matmul %a, %b : (tensor<2x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xf32>
  return
}

// -----

// CHECK: tenon.reduce{{.*}}: [0, 0] must be distinct axes
func.func @f(%a: tensor<2x3xf32>) {
  %y = tenon.reduce %a kind = sum axes = [0, 0] : (tensor<2x3xf32>) -> tensor<3xf32>
  return
}

// -----

// CHECK: tenon.reduce{{.*}}: does not take i1
func.func @f(%a: tensor<2xi1>) {
  %y = tenon.reduce %a kind = max axes = [0] : (tensor<2xi1>) -> tensor<i1>
  return
}

// -----

// CHECK: tenon.cumsum{{.*}}: [1] must be distinct axes of a tensor of rank 1
func.func @f(%a: tensor<2xf32>) {
  %y = tenon.cumsum %a axis = 1 : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.softmax{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.softmax %a axis = 0 : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.layer_norm{{.*}}: needs at least one axis
func.func @f(%a: tensor<3xf32>, %b: tensor<3xf32>, %c: tensor<3xf32>) {
  %y = tenon.layer_norm %a, %b, %c axes = [] epsilon = 0.5 : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

// CHECK: tenon.layer_norm{{.*}}: the shapes must broadcast
func.func @f(%a: tensor<2x3xf32>, %b: tensor<2xf32>, %c: tensor<3xf32>) {
  %y = tenon.layer_norm %a, %b, %c axes = [1] epsilon = 0.5 : (tensor<2x3xf32>, tensor<2xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return
}

// -----

// CHECK: tenon.rms_norm{{.*}}: [1] must be distinct axes of a tensor of rank 1
func.func @f(%a: tensor<2xf32>) {
  %y = tenon.rms_norm %a axes = [1] epsilon = 0.5 : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.attention{{.*}}: each operand needs at least two axes
func.func @f(%a: tensor<4xf32>, %b: tensor<3x4xf32>, %c: tensor<3x5xf32>) {
  %y = tenon.attention %a, %b, %c : (tensor<4xf32>, tensor<3x4xf32>, tensor<3x5xf32>) -> tensor<5xf32>
  return
}

// -----

// CHECK: tenon.attention{{.*}}: queries and keys must have the same width
func.func @f(%a: tensor<2x4xf32>, %b: tensor<3x5xf32>, %c: tensor<3x5xf32>) {
  %y = tenon.attention %a, %b, %c : (tensor<2x4xf32>, tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

// CHECK: tenon.attention{{.*}}: there must be one value for each key
func.func @f(%a: tensor<2x4xf32>, %b: tensor<3x4xf32>, %c: tensor<2x5xf32>) {
  %y = tenon.attention %a, %b, %c : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<2x5xf32>) -> tensor<2x5xf32>
  return
}
