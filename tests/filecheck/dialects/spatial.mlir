// RUN: ROUNDTRIP

!signal = tensor<1x4x?xf32, #tenon.dims<1, 4, n>>
!halved = tensor<1x6x?xf32, #tenon.dims<1, 6, (n + 1) floordiv 2>>
!image = tensor<1x2x4x4xf32>

// CHECK-LABEL: @filters
// CHECK: tenon.conv %x, %w, %b {{.*}}strides = [2] pads = [1, 1] {{.*}}#tenon.dims<1, 6, (n + 1) floordiv 2>>
// CHECK: tenon.conv_transpose %y, %w, %sizes {{.*}}strides = [2] pads = [1, 1] {{.*}}#tenon.dims<1, 4, n>>
func.func @filters(%x: !signal, %w: tensor<6x2x3xf32>, %b: tensor<6xf32>) -> !signal {
  %y = tenon.conv %x, %w, %b groups = 2 strides = [2] pads = [1, 1] : (!signal, tensor<6x2x3xf32>, tensor<6xf32>) -> !halved
  %sizes = tenon.dims %x values = [dim(0, 2)] shape = [1] : (!signal) -> tensor<1xi64>
  %z = tenon.conv_transpose %y, %w, %sizes groups = 2 strides = [2] pads = [1, 1] : (!halved, tensor<6x2x3xf32>, tensor<1xi64>) -> !signal
  return %z : !signal
}

// CHECK-LABEL: @windows
// CHECK: tenon.unfold %x, %kernel dilations = [2, 1] :
// CHECK: tenon.fold %taps, %sizes dilations = [2, 1] :
// CHECK: tenon.pool %sums, %kernel kind = max :
func.func @windows(%x: !image) -> tensor<1x2x3x3xf32> {
  %kernel = tenon.constant data = <[2, 2] : tensor<2xi64>> : () -> tensor<2xi64>
  %sizes = tenon.constant data = <[4, 4] : tensor<2xi64>> : () -> tensor<2xi64>
  %taps = tenon.unfold %x, %kernel dilations = [2, 1] : (!image, tensor<2xi64>) -> tensor<1x2x2x2x2x3xf32>
  %sums = tenon.fold %taps, %sizes dilations = [2, 1] : (tensor<1x2x2x2x2x3xf32>, tensor<2xi64>) -> !image
  %y = tenon.pool %sums, %kernel kind = max : (!image, tensor<2xi64>) -> tensor<1x2x3x3xf32>
  return %y : tensor<1x2x3x3xf32>
}

// CHECK-LABEL: @interpolation
// CHECK: tenon.resize %x, %sizes mode = cubic transform = align_corners cubic_coefficient = -0.5 :
// CHECK: tenon.grid_sample %y, %grid padding = border align_corners = true :
func.func @interpolation(%x: !image, %sizes: tensor<4xi64>, %grid: tensor<1x5x7x2xf32>) -> tensor<?x?x5x7xf32> {
  %y = tenon.resize %x, %sizes mode = cubic transform = align_corners cubic_coefficient = -0.5 : (!image, tensor<4xi64>) -> tensor<?x?x?x?xf32>
  %z = tenon.grid_sample %y, %grid padding = border align_corners = true : (tensor<?x?x?x?xf32>, tensor<1x5x7x2xf32>) -> tensor<?x?x5x7xf32>
  return %z : tensor<?x?x5x7xf32>
}
