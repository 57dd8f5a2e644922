// RUN: tenon-opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK: needs a batch axis, a channel axis and at least one spatial axis
func.func @f(%x: tensor<1x4xf32>, %w: tensor<6x4xf32>) {
  %y = tenon.conv %x, %w : (tensor<1x4xf32>, tensor<6x4xf32>) -> tensor<1x6xf32>
  return
}

// -----

// CHECK: the kernel needs one size for each spatial axis
func.func @f(%x: tensor<1x4x5xf32>, %w: tensor<6x4x3x3xf32>) {
  %y = tenon.conv %x, %w : (tensor<1x4x5xf32>, tensor<6x4x3x3xf32>) -> tensor<1x6x3xf32>
  return
}

// -----

// CHECK: strides must be 1 numbers of at least 1
func.func @f(%x: tensor<1x4x5xf32>, %w: tensor<6x4x3xf32>) {
  %y = tenon.conv %x, %w strides = [0] : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<1x6x3xf32>
  return
}

// -----

// CHECK: pads must be 2 numbers of at least 0
func.func @f(%x: tensor<1x4x5xf32>, %w: tensor<6x4x3xf32>) {
  %y = tenon.conv %x, %w pads = [1] : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<1x6x3xf32>
  return
}

// -----

// CHECK: the kernel cannot be empty
func.func @f(%x: tensor<1x4x5xf32>, %w: tensor<6x4x0xf32>) {
  %y = tenon.conv %x, %w : (tensor<1x4x5xf32>, tensor<6x4x0xf32>) -> tensor<1x6x3xf32>
  return
}

// -----

// CHECK: the window must fit into the padded input
func.func @f(%x: tensor<1x4x5xf32>, %w: tensor<6x4x3xf32>) {
  %y = tenon.conv %x, %w dilations = [3] : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<1x6x3xf32>
  return
}

// -----

// CHECK: needs at least one group
func.func @f(%x: tensor<1x4x5xf32>, %w: tensor<6x4x3xf32>) {
  %y = tenon.conv %x, %w groups = 0 : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<1x6x3xf32>
  return
}

// -----

// CHECK: the groups must divide the kernel's first axis
func.func @f(%x: tensor<1x4x5xf32>, %w: tensor<6x1x3xf32>) {
  %y = tenon.conv %x, %w groups = 4 : (tensor<1x4x5xf32>, tensor<6x1x3xf32>) -> tensor<1x6x3xf32>
  return
}

// -----

// CHECK: the data must have the channels that the kernel takes
func.func @f(%x: tensor<1x4x5xf32>, %w: tensor<6x3x3xf32>) {
  %y = tenon.conv %x, %w : (tensor<1x4x5xf32>, tensor<6x3x3xf32>) -> tensor<1x6x3xf32>
  return
}

// -----

// CHECK: the bias must be a vector with an entry for each channel
func.func @f(%x: tensor<1x4x5xf32>, %w: tensor<6x4x3xf32>, %b: tensor<4xf32>) {
  %y = tenon.conv %x, %w, %b : (tensor<1x4x5xf32>, tensor<6x4x3xf32>, tensor<4xf32>) -> tensor<1x6x3xf32>
  return
}

// -----

// CHECK: the data must have one position for each window of the result
func.func @f(%x: tensor<1x6x3xf32>, %w: tensor<6x4x3xf32>) {
  %sizes = tenon.constant data = <[6] : tensor<1xi64>> : () -> tensor<1xi64>
  %y = tenon.conv_transpose %x, %w, %sizes : (tensor<1x6x3xf32>, tensor<6x4x3xf32>, tensor<1xi64>) -> tensor<1x4x6xf32>
  return
}

// -----

// CHECK: the data must have one position for each window of the result
func.func @f(%x: tensor<1x4x2x3xf32>) {
  %sizes = tenon.constant data = <[5] : tensor<1xi64>> : () -> tensor<1xi64>
  %y = tenon.fold %x, %sizes : (tensor<1x4x2x3xf32>, tensor<1xi64>) -> tensor<1x4x5xf32>
  return
}

// -----

// CHECK: does not take i32
func.func @f(%x: tensor<1x4x5xi32>) {
  %sizes = tenon.constant data = <[2] : tensor<1xi64>> : () -> tensor<1xi64>
  %y = tenon.pool %x, %sizes kind = mean : (tensor<1x4x5xi32>, tensor<1xi64>) -> tensor<1x4x4xi32>
  return
}

// -----

// CHECK: an empty axis cannot grow
func.func @f(%x: tensor<0xf32>) {
  %sizes = tenon.constant data = <[2] : tensor<1xi64>> : () -> tensor<1xi64>
  %y = tenon.resize %x, %sizes mode = nearest : (tensor<0xf32>, tensor<1xi64>) -> tensor<2xf32>
  return
}

// -----

// CHECK: expected 3 entries, not 1
func.func @f(%x: tensor<1x4x5xf32>) {
  %sizes = tenon.constant data = <[2] : tensor<1xi64>> : () -> tensor<1xi64>
  %y = tenon.resize %x, %sizes mode = linear : (tensor<1x4x5xf32>, tensor<1xi64>) -> tensor<1x4x5xf32>
  return
}

// -----

// CHECK: the data and the grid need one rank
func.func @f(%x: tensor<1x1x4x4xf32>, %g: tensor<1x2x2xf32>) {
  %y = tenon.grid_sample %x, %g : (tensor<1x1x4x4xf32>, tensor<1x2x2xf32>) -> tensor<1x1x4x4xf32>
  return
}

// -----

// CHECK: the grid needs a coordinate for each spatial axis
func.func @f(%x: tensor<1x1x4x4xf32>, %g: tensor<1x4x4x3xf32>) {
  %y = tenon.grid_sample %x, %g : (tensor<1x1x4x4xf32>, tensor<1x4x4x3xf32>) -> tensor<1x1x4x4xf32>
  return
}

// -----

// CHECK: the batches must match
func.func @f(%x: tensor<1x1x4x4xf32>, %g: tensor<2x4x4x2xf32>) {
  %y = tenon.grid_sample %x, %g : (tensor<1x1x4x4xf32>, tensor<2x4x4x2xf32>) -> tensor<1x1x4x4xf32>
  return
}

// -----

// CHECK: an empty image cannot be sampled
func.func @f(%x: tensor<1x1x0x4xf32>, %g: tensor<1x4x4x2xf32>) {
  %y = tenon.grid_sample %x, %g : (tensor<1x1x0x4xf32>, tensor<1x4x4x2xf32>) -> tensor<1x1x4x4xf32>
  return
}

// -----

// CHECK: needs two or three spatial axes
func.func @f(%x: tensor<1x4x5xf32>, %w: tensor<6x4x3xf32>) {
  %y = trt.convolution %x, %w : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<1x6x3xf32>
  return
}

// -----

// CHECK: needs fixed channels and a fixed kernel size
func.func @f(%x: tensor<1x1x4x4xf32>, %w: tensor<1x1x?x1xf32>) {
  %y = trt.convolution %x, %w : (tensor<1x1x4x4xf32>, tensor<1x1x?x1xf32>) -> tensor<1x1x?x4xf32>
  return
}

// -----

// CHECK: takes strides or dilations, but not both
func.func @f(%x: tensor<1x1x4x4xf32>, %w: tensor<1x1x2x1xf32>) {
  %y = trt.deconvolution %x, %w strides = [1, 2] dilations = [2, 1] : (tensor<1x1x4x4xf32>, tensor<1x1x2x1xf32>) -> tensor<1x1x6x7xf32>
  return
}

// -----

// CHECK: the padding must leave something of the result
func.func @f(%x: tensor<1x1x4x4xf32>, %w: tensor<1x1x1x1xf32>) {
  %y = trt.deconvolution %x, %w pads = [2, 0, 2, 0] : (tensor<1x1x4x4xf32>, tensor<1x1x1x1xf32>) -> tensor<1x1x0x4xf32>
  return
}

// -----

// CHECK: has no dilations
func.func @f(%x: tensor<1x1x4x4xf32>) {
  %y = trt.pooling %x kind = max kernel = [2, 2] dilations = [2, 2] : (tensor<1x1x4x4xf32>) -> tensor<1x1x2x2xf32>
  return
}

// -----

// CHECK: the window is too large
func.func @f(%x: tensor<1x1x400x400xf32>) {
  %y = trt.pooling %x kind = max kernel = [400, 400] : (tensor<1x1x400x400xf32>) -> tensor<1x1x1x1xf32>
  return
}

// -----

// CHECK: symmetric for a mean
func.func @f(%x: tensor<1x1x4x4xf32>) {
  %y = trt.pooling %x kind = mean kernel = [2, 2] pads = [1, 1, 0, 0] : (tensor<1x1x4x4xf32>) -> tensor<1x1x4x4xf32>
  return
}

// -----

// CHECK: resizes only the inner axes
func.func @f(%x: tensor<1x1x4x4xf32>) {
  %sizes = tenon.constant data = <[1, 2, 4, 4] : tensor<4xi64>> : () -> tensor<4xi64>
  %y = trt.resize %x, %sizes mode = cubic : (tensor<1x1x4x4xf32>, tensor<4xi64>) -> tensor<1x2x4x4xf32>
  return
}

// -----

// CHECK: needs two spatial axes
func.func @f(%x: tensor<1x4x5xf32>, %g: tensor<1x5x1xf32>) {
  %y = trt.grid_sample %x, %g : (tensor<1x4x5xf32>, tensor<1x5x1xf32>) -> tensor<1x4x5xf32>
  return
}

// -----

// CHECK: tenon.unfold{{.*}}: does not take i1
func.func @f(%a: tensor<1x1x4xi1>, %b: tensor<1xi64>) {
  %y = tenon.unfold %a, %b : (tensor<1x1x4xi1>, tensor<1xi64>) -> tensor<1x1x?x?xi1>
  return
}
