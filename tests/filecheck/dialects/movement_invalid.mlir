// RUN: tenon-opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK: tenon.transpose{{.*}}: [0, 0] is no permutation of 2 axes
func.func @f(%a: tensor<2x3xf32>) {
  %y = tenon.transpose %a permutation = [0, 0] : (tensor<2x3xf32>) -> tensor<2x2xf32>
  return
}

// -----

// CHECK: tenon.slice{{.*}}: [1] must be distinct axes of a tensor of rank 1
func.func @f(%a: tensor<4xf32>, %b: tensor<3xi64>) {
  %y = tenon.slice %a, %b axis = 1 : (tensor<4xf32>, tensor<3xi64>) -> tensor<?xf32>
  return
}

// -----

// CHECK: tenon.slice{{.*}}: expected 3 entries, not 2
func.func @f(%a: tensor<4xf32>, %b: tensor<2xi64>) {
  %y = tenon.slice %a, %b axis = 0 : (tensor<4xf32>, tensor<2xi64>) -> tensor<?xf32>
  return
}

// -----

// CHECK: tenon.slice{{.*}}: a size cannot be negative
func.func @f(%a: tensor<4xf32>) {
  %b = tenon.constant data = <[0, -1, 1] : tensor<3xi64>> : () -> tensor<3xi64>
  %y = tenon.slice %a, %b axis = 0 : (tensor<4xf32>, tensor<3xi64>) -> tensor<?xf32>
  return
}

// -----

// CHECK: tenon.slice{{.*}}: the slice must start inside the axis
func.func @f(%a: tensor<4xf32>) {
  %b = tenon.constant data = <[-1, 2, 1] : tensor<3xi64>> : () -> tensor<3xi64>
  %y = tenon.slice %a, %b axis = 0 : (tensor<4xf32>, tensor<3xi64>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.slice{{.*}}: the slice must end inside the axis
func.func @f(%a: tensor<4xf32>) {
  %b = tenon.constant data = <[0, 3, 2] : tensor<3xi64>> : () -> tensor<3xi64>
  %y = tenon.slice %a, %b axis = 0 : (tensor<4xf32>, tensor<3xi64>) -> tensor<3xf32>
  return
}

// -----

// CHECK: tenon.concat{{.*}}: needs at least one operand
func.func @f() {
  %y = tenon.concat axis = 0 : () -> tensor<0xf32>
  return
}

// -----

// CHECK: tenon.concat{{.*}}: the ranks must match
func.func @f(%a: tensor<2xf32>, %b: tensor<2x1xf32>) {
  %y = tenon.concat %a, %b axis = 0 : (tensor<2xf32>, tensor<2x1xf32>) -> tensor<4xf32>
  return
}

// -----

// CHECK: tenon.concat{{.*}}: the other axes must match
func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  %y = tenon.concat %a, %b axis = 0 : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

// CHECK: tenon.gather{{.*}}: does not take f32
func.func @f(%a: tensor<4xf32>, %b: tensor<2xf32>) {
  %y = tenon.gather %a, %b axis = 0 : (tensor<4xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.gather{{.*}}: [1] must be distinct axes of a tensor of rank 1
func.func @f(%a: tensor<4xf32>, %b: tensor<2xi64>) {
  %y = tenon.gather %a, %b axis = 1 : (tensor<4xf32>, tensor<2xi64>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.gather_elements{{.*}}: the ranks must match
func.func @f(%a: tensor<4x3xf32>, %b: tensor<2xi64>) {
  %y = tenon.gather_elements %a, %b axis = 0 : (tensor<4x3xf32>, tensor<2xi64>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.gather_elements{{.*}}: the indices cannot be larger than the data
func.func @f(%a: tensor<4x3xf32>, %b: tensor<2x5xi64>) {
  %y = tenon.gather_elements %a, %b axis = 0 : (tensor<4x3xf32>, tensor<2x5xi64>) -> tensor<2x5xf32>
  return
}

// -----

// CHECK: tenon.gather_nd{{.*}}: the last axis of the indices must have a fixed size, from 1 to the data's rank
func.func @f(%a: tensor<4xf32>, %b: tensor<2xi64>) {
  %y = tenon.gather_nd %a, %b : (tensor<4xf32>, tensor<2xi64>) -> tensor<f32>
  return
}

// -----

// CHECK: tenon.scatter_nd{{.*}}: the updates must have the shape that a gather would give
func.func @f(%a: tensor<4x3xf32>, %b: tensor<2x1xi64>, %c: tensor<2x4xf32>) {
  %y = tenon.scatter_nd %a, %b, %c : (tensor<4x3xf32>, tensor<2x1xi64>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}
