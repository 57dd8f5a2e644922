// RUN: tenon-opt %s -p tenon-canonicalize | filecheck %s

!x = tensor<1x1x4xf32>
!w = tensor<2x1x1xf32>
!y = tensor<1x2x4xf32>
!channels = tensor<2x1xf32>

// CHECK-LABEL: @pad_into_window
// CHECK-NEXT: tenon.conv %x, %w pads = [1, 2] :
// CHECK-NEXT: return
func.func @pad_into_window(%x: !x, %w: !w) -> tensor<1x2x7xf32> {
  %zero = tenon.constant data = <[0.0] : tensor<1x1x1xf32>> : () -> tensor<1x1x1xf32>
  %padded = tenon.concat %zero, %x, %zero axis = 2 : (tensor<1x1x1xf32>, !x, tensor<1x1x1xf32>) -> tensor<1x1x6xf32>
  %y = tenon.conv %padded, %w pads = [0, 1] : (tensor<1x1x6xf32>, !w) -> tensor<1x2x7xf32>
  return %y : tensor<1x2x7xf32>
}

// A maximum skips its own padding, but not zeros.
// CHECK-LABEL: @zeros_stay_before_a_maximum
// CHECK: tenon.concat
func.func @zeros_stay_before_a_maximum(%x: !x) -> !x {
  %zero = tenon.constant data = <[0.0] : tensor<1x1x1xf32>> : () -> tensor<1x1x1xf32>
  %kernel = tenon.constant data = <[2] : tensor<1xi64>> : () -> tensor<1xi64>
  %padded = tenon.concat %zero, %x axis = 2 : (tensor<1x1x1xf32>, !x) -> tensor<1x1x5xf32>
  %y = tenon.pool %padded, %kernel kind = max : (tensor<1x1x5xf32>, tensor<1xi64>) -> !x
  return %y : !x
}

// CHECK-LABEL: @scale_into_kernel_and_add_into_bias
// CHECK-DAG: %[[KERNEL:.*]] = tenon.constant data = <[10.0, 21.0] : tensor<2x1x1xf32>>
// CHECK-DAG: %[[BIAS:.*]] = tenon.constant data = <[5.0, 7.0] : tensor<2xf32>>
// CHECK: %[[Y:.*]] = tenon.conv %x, %[[KERNEL]], %[[BIAS]] :
// CHECK-NEXT: return %[[Y]]
func.func @scale_into_kernel_and_add_into_bias(%x: !x) -> !y {
  %w = tenon.constant data = <[2.0, 3.0] : !w> : () -> !w
  %s = tenon.constant data = <[5.0, 7.0] : !channels> : () -> !channels
  %filtered = tenon.conv %x, %w : (!x, !w) -> !y
  %scaled = tenon.mul %filtered, %s : (!y, !channels) -> !y
  %y = tenon.add %s, %scaled : (!channels, !y) -> !y
  return %y : !y
}

// CHECK-LABEL: @scaled_data_into_kernel
// CHECK-NEXT: %sizes = tenon.constant
// CHECK-NEXT: %[[KERNEL:.*]] = tenon.constant data = <[10.0, 21.0] : tensor<2x1x1xf32>>
// CHECK-NEXT: tenon.conv_transpose %y, %[[KERNEL]], %sizes :
func.func @scaled_data_into_kernel(%y: !y) -> !x {
  %w = tenon.constant data = <[2.0, 3.0] : !w> : () -> !w
  %s = tenon.constant data = <[5.0, 7.0] : !channels> : () -> !channels
  %sizes = tenon.constant data = <[4] : tensor<1xi64>> : () -> tensor<1xi64>
  %scaled = tenon.mul %y, %s : (!y, !channels) -> !y
  %x = tenon.conv_transpose %scaled, %w, %sizes : (!y, !w, tensor<1xi64>) -> !x
  return %x : !x
}

// CHECK-LABEL: @a_weight_keeps_its_value
// CHECK: tenon.conv %x, %w :
// CHECK-NEXT: tenon.mul
func.func @a_weight_keeps_its_value(%x: !x) -> !y {
  %w = tenon.weight data = <[2.0, 3.0] : !w> label = w : () -> !w
  %s = tenon.constant data = <[5.0, 7.0] : !channels> : () -> !channels
  %filtered = tenon.conv %x, %w : (!x, !w) -> !y
  %y = tenon.mul %filtered, %s : (!y, !channels) -> !y
  return %y : !y
}

// CHECK-LABEL: @a_shared_result_is_computed_once
// CHECK-NEXT: tenon.conv %x, %w :
// CHECK-NEXT: tenon.add
func.func @a_shared_result_is_computed_once(%x: !x, %w: !w, %b: !channels) -> (!y, !y) {
  %filtered = tenon.conv %x, %w : (!x, !w) -> !y
  %y = tenon.add %filtered, %b : (!y, !channels) -> !y
  return %filtered, %y : !y, !y
}
