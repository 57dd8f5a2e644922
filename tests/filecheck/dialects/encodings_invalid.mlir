// RUN: tenon-opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK: does not take f32
func.func @f(%x: tensor<2xf32>, %s: tensor<2xf32>) {
  %y = tenon.bitwise %x, %s kind = xor : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: f16 is not a number of the same width
func.func @f(%x: tensor<2xi32>) {
  %y = tenon.bitcast %x dtype = f16 : (tensor<2xi32>) -> tensor<2xf16>
  return
}

// -----

// CHECK: [1] must be distinct axes of a tensor of rank 1
func.func @f(%x: tensor<2xf32>) {
  %y = tenon.log_softmax %x axis = 1 : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: gives f32 or f64
func.func @f(%x: tensor<1xi64>) {
  %y = tenon.random %x distribution = normal dtype = f16 : (tensor<1xi64>) -> tensor<?xf16>
  return
}

// -----

// CHECK: the seed must fit 32 bits
func.func @f(%x: tensor<1xi64>) {
  %y = tenon.random %x distribution = normal seed = -2 : (tensor<1xi64>) -> tensor<?xf32>
  return
}

// -----

// CHECK: the element types must match
func.func @f(%x: tensor<2xf32>, %s: tensor<f16>, %z: tensor<i8>) {
  %y = tenon.quantize %x, %s, %z : (tensor<2xf32>, tensor<f16>, tensor<i8>) -> tensor<2xi8>
  return
}

// -----

// CHECK: does not take i32
func.func @f(%x: tensor<2xf32>, %s: tensor<f32>, %z: tensor<i32>) {
  %y = tenon.quantize %x, %s, %z : (tensor<2xf32>, tensor<f32>, tensor<i32>) -> tensor<2xi32>
  return
}

// -----

// CHECK: the block size cannot be negative
func.func @f(%x: tensor<2xf32>, %s: tensor<f32>, %z: tensor<i8>) {
  %y = tenon.quantize %x, %s, %z block_size = -1 : (tensor<2xf32>, tensor<f32>, tensor<i8>) -> tensor<2xi8>
  return
}

// -----

// CHECK: the scale must have the shape [3]
func.func @f(%x: tensor<2x3xf32>, %s: tensor<2xf32>, %z: tensor<i8>) {
  %y = tenon.quantize %x, %s, %z axis = 1 : (tensor<2x3xf32>, tensor<2xf32>, tensor<i8>) -> tensor<2x3xi8>
  return
}

// -----

// CHECK: the scale must have the shape [2, 2]
func.func @f(%x: tensor<2x3xi8>, %s: tensor<2xf32>, %z: tensor<i8>) {
  %y = tenon.dequantize %x, %s, %z axis = 1 block_size = 2 : (tensor<2x3xi8>, tensor<2xf32>, tensor<i8>) -> tensor<2x3xf32>
  return
}

// -----

// CHECK: the zero point must have the shape of the scale, or rank 0
func.func @f(%x: tensor<2xi8>, %s: tensor<f32>, %z: tensor<2xi8>) {
  %y = tenon.dequantize %x, %s, %z : (tensor<2xi8>, tensor<f32>, tensor<2xi8>) -> tensor<2xf32>
  return
}

// -----

// CHECK: the scale must be a positive constant
func.func @f(%x: tensor<2xi8>, %s: tensor<f32>) {
  %y = trt.dequantize %x, %s : (tensor<2xi8>, tensor<f32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: needs at least one axis, and an element
func.func @f(%x: tensor<f32>) {
  %s = trt.constant data = <[0.5] : tensor<f32>> : () -> tensor<f32>
  %y = trt.quantize %x, %s dtype = i8 : (tensor<f32>, tensor<f32>) -> tensor<i8>
  return
}

// -----

// CHECK: i4 needs a fixed, even number of elements
func.func @f(%x: tensor<3xf32>) {
  %s = trt.constant data = <[0.5] : tensor<f32>> : () -> tensor<f32>
  %y = trt.quantize %x, %s dtype = i4 : (tensor<3xf32>, tensor<f32>) -> tensor<3xi4>
  return
}

// -----

// CHECK: TensorRT does not scale ui8 by f32
func.func @f(%x: tensor<3xf32>) {
  %s = trt.constant data = <[0.5] : tensor<f32>> : () -> tensor<f32>
  %y = trt.quantize %x, %s dtype = ui8 : (tensor<3xf32>, tensor<f32>) -> tensor<3xui8>
  return
}

// -----

// CHECK: needs at least one axis
func.func @f(%x: tensor<0xi64>) {
  %y = trt.random_fill %x distribution = normal : (tensor<0xi64>) -> tensor<f32>
  return
}
