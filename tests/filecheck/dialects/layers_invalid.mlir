// RUN: tenon-opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK: trt.identity{{.*}}: TensorRT has no such layer for f64
func.func @f(%a: tensor<2xf64>) {
  %y = trt.identity %a : (tensor<2xf64>) -> tensor<2xf64>
  return
}

// -----

// CHECK: trt.identity{{.*}}: TensorRT takes at most 8 axes
func.func @f(%a: tensor<1x1x1x1x1x1x1x1x1xf32>) {
  %y = trt.identity %a : (tensor<1x1x1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1x1x1xf32>
  return
}

// -----

// CHECK: trt.elementwise{{.*}}: the ranks must match
func.func @f(%a: tensor<2x3xf32>, %b: tensor<3xf32>) {
  %y = trt.elementwise %a, %b operation = SUM : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return
}

// -----

// CHECK: trt.unary{{.*}}: TensorRT has no EXP for i32
func.func @f(%a: tensor<2xi32>) {
  %y = trt.unary %a operation = EXP : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: trt.cast{{.*}}: ui8 converts only to f32 and f16
func.func @f(%a: tensor<2xui8>) {
  %y = trt.cast %a dtype = i32 : (tensor<2xui8>) -> tensor<2xi32>
  return
}

// -----

// CHECK: trt.shuffle{{.*}}: the target takes only sizes, 0 and -1
func.func @f(%a: tensor<2xf32>) {
  %b = tenon.constant data = <[-2] : tensor<1xi64>> : () -> tensor<1xi64>
  %y = trt.shuffle %a, %b : (tensor<2xf32>, tensor<1xi64>) -> tensor<2xf32>
  return
}

// -----

// CHECK: trt.slice{{.*}}: needs at least one axis
func.func @f(%a: tensor<f32>, %b: tensor<0xi64>, %c: tensor<0xi64>, %d: tensor<0xi64>) {
  %y = trt.slice %a, %b, %c, %d : (tensor<f32>, tensor<0xi64>, tensor<0xi64>, tensor<0xi64>) -> tensor<f32>
  return
}

// -----

// CHECK: trt.reduce{{.*}}: needs at least one axis
func.func @f(%a: tensor<2xf32>) {
  %y = trt.reduce %a kind = sum axes = [] : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: trt.softmax{{.*}}: needs at least two axes
func.func @f(%a: tensor<2xf32>) {
  %y = trt.softmax %a axis = 0 : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: trt.matrix_multiply{{.*}}: TensorRT has no such layer for i32
func.func @f(%a: tensor<2x2xi32>, %b: tensor<2x2xi32>) {
  %y = trt.matrix_multiply %a, %b : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  return
}

// -----

// CHECK: trt.normalization{{.*}}: scale and bias must span the normalized axes, and no other
func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>, %c: tensor<2x3xf32>) {
  %y = trt.normalization %a, %b, %c axes = [1] epsilon = 0.5 : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}
