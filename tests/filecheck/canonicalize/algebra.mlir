// RUN: tenon-opt %s --split-input-file -p tenon-canonicalize | filecheck %s

// CHECK-LABEL: @drop_added_zero(
// CHECK-NEXT: return %x, %i :
func.func @drop_added_zero(%x: tensor<2xf32>, %i: tensor<2xi64>) -> (tensor<2xf32>, tensor<2xi64>) {
  %0 = tenon.constant data = <[-0.0] : tensor<f32>> : () -> tensor<f32>
  %1 = tenon.add %x, %0 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %2 = tenon.constant data = <[0] : tensor<i64>> : () -> tensor<i64>
  %3 = tenon.add %i, %2 : (tensor<2xi64>, tensor<i64>) -> tensor<2xi64>
  return %1, %3 : tensor<2xf32>, tensor<2xi64>
}

// -----

// CHECK-LABEL: @drop_subtracted_zero(
// CHECK-NEXT: return %x :
func.func @drop_subtracted_zero(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.constant data = <[0.0] : tensor<f32>> : () -> tensor<f32>
  %1 = tenon.sub %x, %0 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @drop_one(
// CHECK-NEXT: return %x :
func.func @drop_one(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.constant data = <[1.0] : tensor<f32>> : () -> tensor<f32>
  %1 = tenon.mul %x, %0 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %2 = tenon.constant data = <[1.0] : tensor<f32>> : () -> tensor<f32>
  %3 = tenon.div %1, %2 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %4 = tenon.constant data = <[1.0] : tensor<f32>> : () -> tensor<f32>
  %5 = tenon.pow %3, %4 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %5 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @drop_one_that_broadcasts(
// CHECK-NEXT: %0 = tenon.constant data = <[2, 2] : tensor<2xi64>>
// CHECK-NEXT: %1 = tenon.broadcast_to %x, %0
// CHECK-NEXT: return %1 :
func.func @drop_one_that_broadcasts(%x: tensor<2xf32>) -> tensor<2x2xf32> {
  %0 = tenon.constant data = <[1.0, 1.0, 1.0, 1.0] : tensor<2x2xf32>> : () -> tensor<2x2xf32>
  %1 = tenon.mul %x, %0 : (tensor<2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// -----

// CHECK-LABEL: @keep_what_nan_or_signed_zero_would_break(
// CHECK-NEXT: %0 = tenon.constant data = <[0.0] : tensor<f32>>
// CHECK-NEXT: %1 = tenon.mul %x, %0
// CHECK-NEXT: %2 = tenon.sub %x, %x
// CHECK-NEXT: %3 = tenon.div %x, %x
// CHECK-NEXT: %4 = tenon.add %x, %0
// CHECK-NEXT: %5 = tenon.equal %x, %x
// CHECK-NEXT: return %1, %2, %3, %4, %5 :
func.func @keep_what_nan_or_signed_zero_would_break(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xi1>) {
  %0 = tenon.constant data = <[0.0] : tensor<f32>> : () -> tensor<f32>
  %1 = tenon.mul %x, %0 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %2 = tenon.sub %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %3 = tenon.div %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %4 = tenon.constant data = <[0.0] : tensor<f32>> : () -> tensor<f32>
  %5 = tenon.add %x, %4 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %6 = tenon.equal %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  return %1, %2, %3, %5, %6 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xi1>
}

// -----

// CHECK-LABEL: @keep_integer_rounding(
// CHECK-NEXT: %0 = tenon.constant data = <[2] : tensor<i64>>
// CHECK-NEXT: %1 = tenon.div %i, %0
// CHECK-NEXT: %2 = tenon.mul %1, %0
// CHECK-NEXT: return %2 :
func.func @keep_integer_rounding(%i: tensor<2xi64>) -> tensor<2xi64> {
  %0 = tenon.constant data = <[2] : tensor<i64>> : () -> tensor<i64>
  %1 = tenon.div %i, %0 : (tensor<2xi64>, tensor<i64>) -> tensor<2xi64>
  %2 = tenon.constant data = <[2] : tensor<i64>> : () -> tensor<i64>
  %3 = tenon.mul %1, %2 : (tensor<2xi64>, tensor<i64>) -> tensor<2xi64>
  return %3 : tensor<2xi64>
}

// -----

// CHECK-LABEL: @square_by_multiplying(
// CHECK-NEXT: %0 = tenon.mul %x, %x
// CHECK-NEXT: return %0 :
func.func @square_by_multiplying(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.constant data = <[2.0] : tensor<f32>> : () -> tensor<f32>
  %1 = tenon.pow %x, %0 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @add_negation(
// CHECK-NEXT: %0 = tenon.sub %y, %x
// CHECK-NEXT: return %0 :
func.func @add_negation(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.neg %x : (tensor<2xf32>) -> tensor<2xf32>
  %1 = tenon.add %0, %y : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @subtract_negation(
// CHECK-NEXT: %0 = tenon.add %x, %y
// CHECK-NEXT: return %0 :
func.func @subtract_negation(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.neg %y : (tensor<2xf32>) -> tensor<2xf32>
  %1 = tenon.sub %x, %0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @cancel_double_negation(
// CHECK-NEXT: return %x, %c :
func.func @cancel_double_negation(%x: tensor<2xf32>, %c: tensor<2xi1>) -> (tensor<2xf32>, tensor<2xi1>) {
  %0 = tenon.neg %x : (tensor<2xf32>) -> tensor<2xf32>
  %1 = tenon.neg %0 : (tensor<2xf32>) -> tensor<2xf32>
  %2 = tenon.not %c : (tensor<2xi1>) -> tensor<2xi1>
  %3 = tenon.not %2 : (tensor<2xi1>) -> tensor<2xi1>
  return %1, %3 : tensor<2xf32>, tensor<2xi1>
}

// -----

// CHECK-LABEL: @drop_repeated(
// CHECK-NEXT: %0 = tenon.relu %x
// CHECK-NEXT: return %0 :
func.func @drop_repeated(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.relu %x : (tensor<2xf32>) -> tensor<2xf32>
  %1 = tenon.relu %0 : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @drop_idle_extremum(
// CHECK-NEXT: %0 = tenon.constant data = <[true, true] : tensor<2xi1>>
// CHECK-NEXT: return %x, %c, %0 :
func.func @drop_idle_extremum(%x: tensor<2xf32>, %c: tensor<2xi1>) -> (tensor<2xf32>, tensor<2xi1>, tensor<2xi1>) {
  %0 = tenon.max %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %1 = tenon.constant data = <[0x7F800000] : tensor<f32>> : () -> tensor<f32>
  %2 = tenon.min %0, %1 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %3 = tenon.constant data = <[true] : tensor<i1>> : () -> tensor<i1>
  %4 = tenon.and %c, %3 : (tensor<2xi1>, tensor<i1>) -> tensor<2xi1>
  %5 = tenon.constant data = <[true] : tensor<i1>> : () -> tensor<i1>
  %6 = tenon.or %c, %5 : (tensor<2xi1>, tensor<i1>) -> tensor<2xi1>
  return %2, %4, %6 : tensor<2xf32>, tensor<2xi1>, tensor<2xi1>
}

// -----

// CHECK-LABEL: @compare_integers_once(
// CHECK-NEXT: %0 = tenon.less %j, %i
// CHECK-NEXT: %1 = tenon.not %0
// CHECK-NEXT: %2 = tenon.less %x, %y
// CHECK-NEXT: %3 = tenon.equal %x, %y
// CHECK-NEXT: %4 = tenon.or %2, %3
// CHECK-NEXT: return %1, %4 :
func.func @compare_integers_once(%i: tensor<2xi64>, %j: tensor<2xi64>, %x: tensor<2xf32>, %y: tensor<2xf32>) -> (tensor<2xi1>, tensor<2xi1>) {
  %0 = tenon.less %i, %j : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi1>
  %1 = tenon.equal %i, %j : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi1>
  %2 = tenon.or %0, %1 : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
  %3 = tenon.less %x, %y : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  %4 = tenon.equal %x, %y : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  %5 = tenon.or %3, %4 : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
  return %2, %5 : tensor<2xi1>, tensor<2xi1>
}

// -----

// CHECK-LABEL: @resolve_select(
// CHECK-NEXT: %0 = tenon.select %c, %y, %x
// CHECK-NEXT: return %0, %x, %y :
func.func @resolve_select(%c: tensor<2xi1>, %x: tensor<2xf32>, %y: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %0 = tenon.not %c : (tensor<2xi1>) -> tensor<2xi1>
  %1 = tenon.select %0, %x, %y : (tensor<2xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %2 = tenon.select %c, %x, %x : (tensor<2xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %3 = tenon.constant data = <[false] : tensor<i1>> : () -> tensor<i1>
  %4 = tenon.select %3, %x, %y : (tensor<i1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %1, %2, %4 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// -----

// CHECK-LABEL: @merge_commuted_twins(
// CHECK-NEXT: %0 = tenon.mul %x, %y
// CHECK-NEXT: return %0, %0 :
func.func @merge_commuted_twins(%x: tensor<2xf32>, %y: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %0 = tenon.mul %x, %y : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %1 = tenon.mul %y, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0, %1 : tensor<2xf32>, tensor<2xf32>
}
