// RUN: tenon-opt %s -p tenon-lower-to-trt | filecheck %s
// RUN: tenon-opt %s -p tenon-lower-to-trt --print-op-generic | tenon-opt | filecheck %s

!image = tensor<1x1x4x4xf32>

// CHECK-LABEL: @a_signal_is_an_image_of_one_row
// CHECK: trt.convolution {{.*}} strides = [1, 2] : (tensor<1x2x1x5xf32>, tensor<3x2x1x3xf32>)
func.func @a_signal_is_an_image_of_one_row(%x: tensor<1x2x5xf32>, %w: tensor<3x2x3xf32>) -> tensor<1x3x2xf32> {
  %y = tenon.conv %x, %w strides = [2] : (tensor<1x2x5xf32>, tensor<3x2x3xf32>) -> tensor<1x3x2xf32>
  return %y : tensor<1x3x2xf32>
}

// CHECK-LABEL: @slack_comes_out_of_the_padding
// CHECK: %[[Y:.*]] = trt.deconvolution {{.*}} pads = [1, 1, 0, 1] :
// CHECK-NEXT: return %[[Y]]
func.func @slack_comes_out_of_the_padding(%x: !image, %w: tensor<1x1x3x3xf32>) -> tensor<1x1x8x7xf32> {
  %sizes = tenon.constant data = <[8, 7] : tensor<2xi64>> : () -> tensor<2xi64>
  %y = tenon.conv_transpose %x, %w, %sizes strides = [2, 2] pads = [1, 1, 1, 1] : (!image, tensor<1x1x3x3xf32>, tensor<2xi64>) -> tensor<1x1x8x7xf32>
  return %y : tensor<1x1x8x7xf32>
}

// CHECK-LABEL: @strided_and_dilated
// CHECK-NOT: trt.deconvolution
// CHECK: trt.matrix_multiply
// CHECK: trt.gather
func.func @strided_and_dilated(%x: tensor<1x2x4xf32>, %w: tensor<2x2x2xf32>) -> tensor<1x2x10xf32> {
  %sizes = tenon.constant data = <[10] : tensor<1xi64>> : () -> tensor<1xi64>
  %y = tenon.conv_transpose %x, %w, %sizes strides = [2] dilations = [3] : (tensor<1x2x4xf32>, tensor<2x2x2xf32>, tensor<1xi64>) -> tensor<1x2x10xf32>
  return %y : tensor<1x2x10xf32>
}

// CHECK-LABEL: @pools
// CHECK: trt.pooling %x {{.*}}kind = max
// CHECK: trt.gather
// CHECK: trt.reduce {{.*}} kind = mean
func.func @pools(%x: !image) -> tensor<1x1x1x1xf32> {
  %kernel = tenon.constant data = <[2, 2] : tensor<2xi64>> : () -> tensor<2xi64>
  %y = tenon.pool %x, %kernel kind = max : (!image, tensor<2xi64>) -> tensor<1x1x3x3xf32>
  %z = tenon.pool %y, %kernel kind = mean dilations = [2, 2] : (tensor<1x1x3x3xf32>, tensor<2xi64>) -> tensor<1x1x1x1xf32>
  return %z : tensor<1x1x1x1xf32>
}

// CHECK-LABEL: @only_exact_factors_use_the_nearest_layer
// CHECK: trt.gather {{.*}} -> tensor<1x1x4x7xf32>
// CHECK: trt.resize {{.*}} -> tensor<1x1x8x7xf32>
func.func @only_exact_factors_use_the_nearest_layer(%x: !image) -> tensor<1x1x8x7xf32> {
  %sizes = tenon.constant data = <[1, 1, 8, 7] : tensor<4xi64>> : () -> tensor<4xi64>
  %y = tenon.resize %x, %sizes mode = nearest : (!image, tensor<4xi64>) -> tensor<1x1x8x7xf32>
  return %y : tensor<1x1x8x7xf32>
}

// CHECK-LABEL: @grid_sample
// CHECK-NEXT: trt.grid_sample %x, %grid padding = reflection :
func.func @grid_sample(%x: !image, %grid: tensor<1x4x4x2xf32>) -> !image {
  %y = tenon.grid_sample %x, %grid padding = reflection : (!image, tensor<1x4x4x2xf32>) -> !image
  return %y : !image
}

// CHECK-LABEL: @unfold
// CHECK-NEXT: %0 = trt.constant data = <[0, 1, 1, 2, 2, 3] : tensor<3x2xi64>>
// CHECK-NEXT: %1 = trt.gather %x, %0 axis = 2
// CHECK-NEXT: trt.shuffle %1 first_transpose = [0, 1, 3, 2]
func.func @unfold(%x: tensor<1x1x4xf32>) -> tensor<1x1x2x3xf32> {
  %kernel = tenon.constant data = <[2] : tensor<1xi64>> : () -> tensor<1xi64>
  %y = tenon.unfold %x, %kernel : (tensor<1x1x4xf32>, tensor<1xi64>) -> tensor<1x1x2x3xf32>
  return %y : tensor<1x1x2x3xf32>
}

// Each place gathers the taps that read it, so no scatter is needed.
// CHECK-LABEL: @fold
// CHECK: trt.gather
// CHECK: trt.select
// CHECK-NEXT: trt.reduce %{{\w+}} kind = sum axes = [2]
func.func @fold(%x: tensor<1x1x2x3xf32>) -> tensor<1x1x4xf32> {
  %sizes = tenon.constant data = <[4] : tensor<1xi64>> : () -> tensor<1xi64>
  %y = tenon.fold %x, %sizes : (tensor<1x1x2x3xf32>, tensor<1xi64>) -> tensor<1x1x4xf32>
  return %y : tensor<1x1x4xf32>
}
