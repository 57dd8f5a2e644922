// RUN: tenon-opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK: tenon.reshape{{.*}}: the target [5, 5] must hold as many elements as the input
func.func @f(%a: tensor<2x3x4xf32>) {
  %y = tenon.reshape %a target = [5, 5] : (tensor<2x3x4xf32>) -> tensor<5x5xf32>
  return
}

// -----

// CHECK: tenon.reshape{{.*}}: the target may hold only one -1
func.func @f(%a: tensor<2x3x4xf32>) {
  %y = tenon.reshape %a target = [-1, -1] : (tensor<2x3x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

// CHECK: tenon.reshape{{.*}}: the target [3, 5] must hold as many elements as the input
func.func @f(%a: tensor<?x4xf32, #tenon.dims<N, 4>>) {
  %y = tenon.reshape %a target = [3, 5] : (tensor<?x4xf32, #tenon.dims<N, 4>>) -> tensor<3x5xf32>
  return
}

// -----

// CHECK: tenon.reshape{{.*}}: the target refers to an axis past the last
func.func @f(%a: tensor<6xf32>) {
  %y = tenon.reshape %a target = [0, 0] : (tensor<6xf32>) -> tensor<?x?xf32>
  return
}

// -----

// CHECK: tenon.reshape{{.*}}: -1 must divide 15 elements evenly into groups of 2
func.func @f(%a: tensor<5x3xf32>) {
  %y = tenon.reshape %a target = [-1, 2] : (tensor<5x3xf32>) -> tensor<?x2xf32>
  return
}

// -----

// CHECK: tenon.reshape{{.*}}: the target refers to an axis past the last
func.func @f(%a: tensor<6xf32>) {
  %y = tenon.reshape %a target = [-3] : (tensor<6xf32>) -> tensor<?xf32>
  return
}

// -----

// CHECK: tenon.reshape{{.*}}: -4 must be followed by two sizes, of which one may be -1
func.func @f(%a: tensor<6xf32>) {
  %y = tenon.reshape %a target = [-4, 2] : (tensor<6xf32>) -> tensor<?xf32>
  return
}

// -----

// CHECK: tenon.reshape{{.*}}: -5 is neither a size nor one of the codes -1 to -4
func.func @f(%a: tensor<6xf32>) {
  %y = tenon.reshape %a target = [-5] : (tensor<6xf32>) -> tensor<?xf32>
  return
}

// -----

// CHECK: tenon.reshape{{.*}}: gives f32[2, 3], not the declared f32[3, 2]
func.func @f(%a: tensor<6xf32>) {
  %y = tenon.reshape %a target = [2, 3] : (tensor<6xf32>) -> tensor<3x2xf32>
  return
}

// -----

// CHECK: tenon.dynamic_reshape{{.*}}: the target [5, 5] must hold as many elements as the input
func.func @f(%a: tensor<2x3x4xf32>) {
  %t = tenon.constant data = <[5, 5] : tensor<2xi64>> : () -> tensor<2xi64>
  %y = tenon.dynamic_reshape %a, %t : (tensor<2x3x4xf32>, tensor<2xi64>) -> tensor<5x5xf32>
  return
}

// -----

// CHECK: tenon.dynamic_reshape{{.*}}: a shape must be an i32 or i64 vector of fixed length, to 64
func.func @f(%a: tensor<6xf32>, %b: tensor<2xf32>) {
  %y = tenon.dynamic_reshape %a, %b : (tensor<6xf32>, tensor<2xf32>) -> tensor<?x?xf32>
  return
}

// -----

// CHECK: tenon.dynamic_reshape{{.*}}: a shape must be an i32 or i64 vector of fixed length, to 64
func.func @f(%a: tensor<6xf32>, %b: tensor<?xi64>) {
  %y = tenon.dynamic_reshape %a, %b : (tensor<6xf32>, tensor<?xi64>) -> tensor<?x?xf32>
  return
}

// -----

// CHECK: tenon.dynamic_reshape{{.*}}: gives f32[?, ?], not the declared f32[?]
func.func @f(%a: tensor<6xf32>, %b: tensor<2xi64>) {
  %y = tenon.dynamic_reshape %a, %b : (tensor<6xf32>, tensor<2xi64>) -> tensor<?xf32>
  return
}

// -----

// CHECK: tenon.reshape_like{{.*}}: the target [2, 2] must hold as many elements as the input
func.func @f(%a: tensor<6xf32>, %b: tensor<2x2xf32>) {
  %y = tenon.reshape_like %a, %b : (tensor<6xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

// CHECK: tenon.reshape_like{{.*}}: [2, 1) is no range of 1 axes
func.func @f(%a: tensor<6xf32>, %b: tensor<2x3xf32>) {
  %y = tenon.reshape_like %a, %b lhs_begin = 2 : (tensor<6xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}
