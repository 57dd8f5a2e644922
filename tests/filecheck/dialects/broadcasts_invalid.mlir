// RUN: tenon-opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK: tenon.broadcast_to_like{{.*}}: rank 2 does not broadcast to rank 1
func.func @f(%a: tensor<1x3xf32>, %b: tensor<3xf32>) {
  %y = tenon.broadcast_to_like %a, %b : (tensor<1x3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

// CHECK: tenon.broadcast_to{{.*}}: the shapes must broadcast
func.func @f(%a: tensor<2xf32>) {
  %b = tenon.constant data = <[3] : tensor<1xi64>> : () -> tensor<1xi64>
  %y = tenon.broadcast_to %a, %b : (tensor<2xf32>, tensor<1xi64>) -> tensor<3xf32>
  return
}

// -----

// CHECK: tenon.broadcast_to{{.*}}: a size cannot be negative
func.func @f(%a: tensor<1xf32>) {
  %b = tenon.constant data = <[-3] : tensor<1xi64>> : () -> tensor<1xi64>
  %y = tenon.broadcast_to %a, %b : (tensor<1xf32>, tensor<1xi64>) -> tensor<?xf32>
  return
}

// -----

// CHECK: tenon.broadcast_to{{.*}}: a shape must be an i32 or i64 vector of fixed length
func.func @f(%a: tensor<1xf32>, %b: tensor<?xi64>) {
  %y = tenon.broadcast_to %a, %b : (tensor<1xf32>, tensor<?xi64>) -> tensor<?xf32>
  return
}

// -----

// CHECK: tenon.collapse_sum_like{{.*}}: the shapes must broadcast
func.func @f(%a: tensor<2x3xf32>, %b: tensor<2xf32>) {
  %y = tenon.collapse_sum_like %a, %b : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.collapse_sum_to{{.*}}: does not take i1
func.func @f(%a: tensor<3xi1>) {
  %b = tenon.constant data = <[1] : tensor<1xi64>> : () -> tensor<1xi64>
  %y = tenon.collapse_sum_to %a, %b : (tensor<3xi1>, tensor<1xi64>) -> tensor<1xi1>
  return
}

// -----

// CHECK: tenon.size{{.*}}: the count must have a numeric type
func.func @f(%a: tensor<3xf32>) {
  %y = tenon.size %a dtype = i1 : (tensor<3xf32>) -> tensor<i1>
  return
}

// -----

// CHECK: tenon.shape_of{{.*}}: gives i64[0], not the declared i64[1]
func.func @f(%a: tensor<f32>) {
  %y = tenon.shape_of %a : (tensor<f32>) -> tensor<1xi64>
  return
}

// -----

// CHECK: tenon.iota{{.*}}: expected 1 entries, not 2
func.func @f(%a: tensor<2xi64>) {
  %y = tenon.iota %a : (tensor<2xi64>) -> tensor<?xi64>
  return
}

// -----

// CHECK: tenon.dims{{.*}}: gives i1, i32 or i64
func.func @f(%a: tensor<?xf32>) {
  %y = tenon.dims %a values = [dim(0, 0)] shape = [1] dtype = f32 : (tensor<?xf32>) -> tensor<1xf32>
  return
}

// -----

// CHECK: tenon.dims{{.*}}: the values must fill the shape
func.func @f(%a: tensor<?xf32>) {
  %y = tenon.dims %a values = [dim(0, 0)] shape = [2] : (tensor<?xf32>) -> tensor<2xi64>
  return
}

// -----

// CHECK: tenon.dims{{.*}}: the values may read only axes of the operands
func.func @f(%a: tensor<?xf32>) {
  %y = tenon.dims %a values = [dim(0, 1)] shape = [1] : (tensor<?xf32>) -> tensor<1xi64>
  return
}
