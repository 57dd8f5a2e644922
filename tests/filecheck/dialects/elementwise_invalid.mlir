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

// -----

// CHECK: tenon.log{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.log %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.sqrt{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.sqrt %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.erf{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.erf %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.floor{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.floor %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.ceil{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.ceil %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.round{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.round %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.tanh{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.tanh %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.sigmoid{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.sigmoid %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.softplus{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.softplus %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.gelu{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.gelu %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.sin{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.sin %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.cos{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.cos %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.tan{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.tan %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.asin{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.asin %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.acos{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.acos %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.atan{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.atan %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.sinh{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.sinh %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.cosh{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.cosh %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.asinh{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.asinh %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.acosh{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.acosh %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.atanh{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.atanh %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: tenon.is_nan{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.is_nan %a : (tensor<2xi32>) -> tensor<2xi1>
  return
}

// -----

// CHECK: tenon.is_inf{{.*}}: does not take i32
func.func @f(%a: tensor<2xi32>) {
  %y = tenon.is_inf %a : (tensor<2xi32>) -> tensor<2xi1>
  return
}

// -----

// CHECK: tenon.abs{{.*}}: does not take i1
func.func @f(%a: tensor<2xi1>) {
  %y = tenon.abs %a : (tensor<2xi1>) -> tensor<2xi1>
  return
}

// -----

// CHECK: tenon.sign{{.*}}: does not take i1
func.func @f(%a: tensor<2xi1>) {
  %y = tenon.sign %a : (tensor<2xi1>) -> tensor<2xi1>
  return
}

// -----

// CHECK: tenon.relu{{.*}}: does not take i1
func.func @f(%a: tensor<2xi1>) {
  %y = tenon.relu %a : (tensor<2xi1>) -> tensor<2xi1>
  return
}

// -----

// CHECK: tenon.not{{.*}}: does not take f32
func.func @f(%a: tensor<2xf32>) {
  %y = tenon.not %a : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.or{{.*}}: does not take f32
func.func @f(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  %y = tenon.or %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.equal{{.*}}: the element types must match
func.func @f(%a: tensor<2xf32>, %b: tensor<2xi32>) {
  %y = tenon.equal %a, %b : (tensor<2xf32>, tensor<2xi32>) -> tensor<2xi1>
  return
}

// -----

// CHECK: tenon.div{{.*}}: the shapes must broadcast
func.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  %y = tenon.div %a, %b : (tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.mod{{.*}}: the shapes must broadcast
func.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  %y = tenon.mod %a, %b : (tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.pow{{.*}}: the shapes must broadcast
func.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  %y = tenon.pow %a, %b : (tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.min{{.*}}: the shapes must broadcast
func.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  %y = tenon.min %a, %b : (tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.max{{.*}}: the shapes must broadcast
func.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  %y = tenon.max %a, %b : (tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: tenon.identity{{.*}}: gives f32[2], not the declared f32[3]
func.func @f(%a: tensor<2xf32>) {
  %y = tenon.identity %a : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

// CHECK: tenon.stop_gradient{{.*}}: gives f32[2], not the declared f32[3]
func.func @f(%a: tensor<2xf32>) {
  %y = tenon.stop_gradient %a : (tensor<2xf32>) -> tensor<3xf32>
  return
}
