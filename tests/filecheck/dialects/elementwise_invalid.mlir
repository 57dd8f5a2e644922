// RUN: tenon-opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK: tenon.exp{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.exp %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.add{{.*}}: does not take i1
func.func @f(%a: tensor<2xi1>, %b: tensor<2xi1>) {
  %y = tenon.add %a, %b : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
  return
}

// -----

// CHECK: tenon.and{{.*}}: does not take f32
func.func @f(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  %y = tenon.and %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.mul{{.*}}: the element types must match
func.func @f(%a: tensor<2xf32>, %b: tensor<2xf16>) {
  %y = tenon.mul %a, %b : (tensor<2xf32>, tensor<2xf16>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.sub{{.*}}: the shapes must broadcast
func.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  %y = tenon.sub %a, %b : (tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

// CHECK: tenon.select{{.*}}: does not take f32
func.func @f(%a: tensor<2xf32>, %b: tensor<2xf32>, %c: tensor<2xf32>) {
  %y = tenon.select %a, %b, %c : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.less{{.*}}: gives i1[2], not the declared f32[2]
func.func @f(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  %y = tenon.less %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.neg{{.*}}: gives f32[2], not the declared f32[2, 1]
func.func @f(%a: tensor<2xf32>) {
  %y = tenon.neg %a : (tensor<2xf32>) -> tensor<2x1xf32>
  return
}

// -----

// CHECK: tenon.cast{{.*}}: gives f16[2], not the declared f16[3]
func.func @f(%a: tensor<2xf32>) {
  %y = tenon.cast %a dtype = f16 : (tensor<2xf32>) -> tensor<3xf16>
  return
}
