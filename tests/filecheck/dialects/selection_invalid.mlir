// RUN: tenon-opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK: tenon.top_k{{.*}}: the axis must hold as many elements as are taken
func.func @f(%a: tensor<3xf32>) {
  %k = tenon.constant data = <[4] : tensor<1xi64>> : () -> tensor<1xi64>
  %y, %i = tenon.top_k %a, %k axis = 0 : (tensor<3xf32>, tensor<1xi64>) -> (tensor<4xf32>, tensor<4xi64>)
  return
}

// -----

// CHECK: tenon.top_k{{.*}}: [1] must be distinct axes of a tensor of rank 1
func.func @f(%a: tensor<3xf32>, %b: tensor<1xi64>) {
  %y, %y1 = tenon.top_k %a, %b axis = 1 : (tensor<3xf32>, tensor<1xi64>) -> (tensor<?xf32>, tensor<?xi64>)
  return
}

// -----

// CHECK: tenon.top_k{{.*}}: does not take i1
func.func @f(%a: tensor<3xi1>, %b: tensor<1xi64>) {
  %y, %y1 = tenon.top_k %a, %b axis = 0 : (tensor<3xi1>, tensor<1xi64>) -> (tensor<?xi1>, tensor<?xi64>)
  return
}

// -----

// CHECK: tenon.nonzero{{.*}}: does not take f32
func.func @f(%a: tensor<3xf32>) {
  %y = tenon.nonzero %a : (tensor<3xf32>) -> tensor<?xi64>
  return
}

// -----

// CHECK: tenon.nonzero{{.*}}: the mask must be a vector
func.func @f(%a: tensor<2x3xi1>) {
  %y = tenon.nonzero %a : (tensor<2x3xi1>) -> tensor<?xi64>
  return
}
