// RUN: tenon-opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK: each operand needs at least two axes
func.func @f(%q: tensor<4xf32>, %k: tensor<3x4xf32>) {
  %y = tenon.attention %q, %k, %k : (tensor<4xf32>, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<4xf32>
  return
}

// -----

// CHECK: queries and keys must have the same width
func.func @f(%q: tensor<2x5xf32>, %k: tensor<3x4xf32>) {
  %y = tenon.attention %q, %k, %k : (tensor<2x5xf32>, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

// CHECK: there must be one value for each key
func.func @f(%q: tensor<2x4xf32>, %k: tensor<3x4xf32>) {
  %y = tenon.attention %q, %k, %q : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

// CHECK: the shapes must broadcast
func.func @f(%q: tensor<2x4xf32>, %m: tensor<3xi1>) {
  %y = tenon.attention %q, %q, %q, %m : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<3xi1>) -> tensor<2x4xf32>
  return
}

// -----

// CHECK: the element types must match
func.func @f(%q: tensor<2x4xf32>, %m: tensor<2xf16>) {
  %y = tenon.attention %q, %q, %q, %m : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<2xf16>) -> tensor<2x4xf32>
  return
}

// -----

// CHECK: needs at least one axis
func.func @f(%x: tensor<2xf32>) {
  %y = tenon.rms_norm %x axes = [] epsilon = 0.5 : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: [1] must be distinct axes of a tensor of rank 1
func.func @f(%x: tensor<2xf32>) {
  %y = tenon.rms_norm %x axes = [1] epsilon = 0.5 : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: does not take i64
func.func @f(%x: tensor<2xi64>) {
  %y = tenon.silu %x : (tensor<2xi64>) -> tensor<2xi64>
  return
}
