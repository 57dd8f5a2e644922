// RUN: tenon-opt %s --split-input-file -p tenon-canonicalize | filecheck %s

// CHECK-LABEL: @drop_cast(
// CHECK-NEXT: return %x :
func.func @drop_cast(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tenon.cast %x dtype = f32 : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @merge_casts(
// CHECK-NEXT: %0 = tenon.cast %c dtype = f32
// CHECK-NEXT: return %x, %0 :
func.func @merge_casts(%x: tensor<2xf32>, %c: tensor<2xi1>) -> (tensor<2xf32>, tensor<2xf32>) {
  %0 = tenon.cast %x dtype = f64 : (tensor<2xf32>) -> tensor<2xf64>
  %1 = tenon.cast %0 dtype = f32 : (tensor<2xf64>) -> tensor<2xf32>
  %2 = tenon.cast %c dtype = i64 : (tensor<2xi1>) -> tensor<2xi64>
  %3 = tenon.cast %2 dtype = f32 : (tensor<2xi64>) -> tensor<2xf32>
  return %1, %3 : tensor<2xf32>, tensor<2xf32>
}

// -----

// CHECK-LABEL: @keep_a_cast_that_loses_something(
// CHECK-NEXT: %0 = tenon.cast %x dtype = f16
// CHECK-NEXT: %1 = tenon.cast %0 dtype = f32
// CHECK-NEXT: %2 = tenon.cast %i dtype = f64
// CHECK-NEXT: %3 = tenon.cast %2 dtype = i64
// CHECK-NEXT: return %1, %3 :
func.func @keep_a_cast_that_loses_something(%x: tensor<2xf32>, %i: tensor<2xi64>) -> (tensor<2xf32>, tensor<2xi64>) {
  %0 = tenon.cast %x dtype = f16 : (tensor<2xf32>) -> tensor<2xf16>
  %1 = tenon.cast %0 dtype = f32 : (tensor<2xf16>) -> tensor<2xf32>
  %2 = tenon.cast %i dtype = f64 : (tensor<2xi64>) -> tensor<2xf64>
  %3 = tenon.cast %2 dtype = i64 : (tensor<2xf64>) -> tensor<2xi64>
  return %1, %3 : tensor<2xf32>, tensor<2xi64>
}
