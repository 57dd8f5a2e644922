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

// -----

// CHECK: trt.convert{{.*}}: gives i32[2], not the declared i64[2]
func.func @f(%a: tensor<2xi8>) {
  %y = trt.convert %a dtype = i32 : (tensor<2xi8>) -> tensor<2xi64>
  return
}

// -----

// CHECK: trt.view{{.*}}: a shape must be an i32 or i64 vector of fixed length, to 64
func.func @f(%a: tensor<6xf32>, %b: tensor<2xf32>) {
  %y = trt.view %a, %b : (tensor<6xf32>, tensor<2xf32>) -> tensor<?x?xf32>
  return
}

// -----

// CHECK: trt.check{{.*}}: the status must be i32[]
func.func @f(%a: tensor<i64>) {
  trt.check %a problems = [] : (tensor<i64>) -> ()
  return
}

// -----

// CHECK: trt.gather{{.*}}: does not take f32
func.func @f(%a: tensor<4xf32>, %b: tensor<2xf32>) {
  %y = trt.gather %a, %b : (tensor<4xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: trt.scatter{{.*}}: the updates must have the shape that a gather would give
func.func @f(%a: tensor<4xf32>, %b: tensor<2xi64>, %c: tensor<3xf32>) {
  %y = trt.scatter %a, %b, %c mode = ELEMENT : (tensor<4xf32>, tensor<2xi64>, tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

// CHECK: trt.guard{{.*}}: does not take i64
func.func @f(%a: tensor<2xi64>, %b: tensor<2xi64>) {
  %y = trt.guard %a, %b problem = outside : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi64>
  return
}

// -----

// CHECK: trt.shape{{.*}}: gives i64[2], not the declared i64[3]
func.func @f(%a: tensor<2x3xf32>) {
  %y = trt.shape %a : (tensor<2x3xf32>) -> tensor<3xi64>
  return
}

// -----

// CHECK: trt.concatenation{{.*}}: the other axes must match
func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  %y = trt.concatenation %a, %b axis = 0 : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

// CHECK: trt.fill{{.*}}: expected 1 entries, not 2
func.func @f(%a: tensor<2xi64>) {
  %y = trt.fill %a : (tensor<2xi64>) -> tensor<?xi64>
  return
}

// -----

// CHECK: trt.select{{.*}}: does not take f32
func.func @f(%a: tensor<2xf32>, %b: tensor<2xf32>, %c: tensor<2xf32>) {
  %y = trt.select %a, %b, %c : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: trt.top_k{{.*}}: needs at least two axes
func.func @f(%a: tensor<4xf32>) {
  %y, %y1 = trt.top_k %a k = 1 : (tensor<4xf32>) -> (tensor<1xf32>, tensor<1xi32>)
  return
}

// -----

// CHECK: trt.top_k{{.*}}: k must be from 1 to 3840
func.func @f(%a: tensor<1x4000xf32>) {
  %y, %y1 = trt.top_k %a k = 3841 : (tensor<1x4000xf32>) -> (tensor<1x3841xf32>, tensor<1x3841xi32>)
  return
}

// -----

// CHECK: trt.top_k{{.*}}: the axis must hold as many elements as are taken
func.func @f(%a: tensor<1x2xf32>) {
  %y, %y1 = trt.top_k %a k = 3 : (tensor<1x2xf32>) -> (tensor<1x3xf32>, tensor<1x3xi32>)
  return
}

// -----

// CHECK: trt.cumulative{{.*}}: does not take i1
func.func @f(%a: tensor<2xi1>) {
  %y = trt.cumulative %a axis = 0 : (tensor<2xi1>) -> tensor<2xi1>
  return
}

// -----

// CHECK: trt.activation{{.*}}: TensorRT has no RELU for i1
func.func @f(%a: tensor<2xi1>) {
  %y = trt.activation %a operation = RELU : (tensor<2xi1>) -> tensor<2xi1>
  return
}
