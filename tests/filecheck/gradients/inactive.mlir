// RUN: tenon-opt %s --split-input-file -p 'tenon-grad{wrt=x of=y},tenon-optimize' | filecheck %s

// Tests, positions, sizes and samples are constants to a derivative.

// CHECK-LABEL: @tests
// CHECK: %y = tenon.mul %x, %factor
// CHECK-NEXT: tenon.mul %{{\w+}}, %factor
// CHECK-NEXT: return
func.func @tests(%x: tensor<3xf32>) -> tensor<3xf32> {
  %nan = tenon.is_nan %x : (tensor<3xf32>) -> tensor<3xi1>
  %inf = tenon.is_inf %x : (tensor<3xf32>) -> tensor<3xi1>
  %bad = tenon.or %nan, %inf : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
  %good = tenon.not %bad : (tensor<3xi1>) -> tensor<3xi1>
  %factor = tenon.cast %good dtype = f32 : (tensor<3xi1>) -> tensor<3xf32>
  %y = tenon.mul %x, %factor : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @bits
// CHECK: %y = tenon.mul %x, %factor
// CHECK-NEXT: tenon.mul %{{\w+}}, %factor
// CHECK-NEXT: return
func.func @bits(%x: tensor<3xf32>) -> tensor<3xf32> {
  %bits = tenon.bitcast %x dtype = i32 : (tensor<3xf32>) -> tensor<3xi32>
  %shifted = tenon.bitwise %bits, %bits kind = xor : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  %factor = tenon.bitcast %shifted dtype = f32 : (tensor<3xi32>) -> tensor<3xf32>
  %y = tenon.mul %x, %factor : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sizes
// CHECK: %y = tenon.mul %x, %factor
// CHECK-NEXT: tenon.mul %{{\w+}}, %factor
// CHECK-NEXT: return
func.func @sizes(%x: tensor<?xf32, #tenon.dims<n>>) -> tensor<?xf32, #tenon.dims<n>> {
  %shape = tenon.shape_of %x : (tensor<?xf32, #tenon.dims<n>>) -> tensor<1xi64>
  %size = tenon.size %x : (tensor<?xf32, #tenon.dims<n>>) -> tensor<i64>
  %places = tenon.iota %shape : (tensor<1xi64>) -> tensor<?xi64, #tenon.dims<n>>
  %sum = tenon.add %places, %size : (tensor<?xi64, #tenon.dims<n>>, tensor<i64>) -> tensor<?xi64, #tenon.dims<n>>
  %factor = tenon.cast %sum dtype = f32 : (tensor<?xi64, #tenon.dims<n>>) -> tensor<?xf32, #tenon.dims<n>>
  %y = tenon.mul %x, %factor : (tensor<?xf32, #tenon.dims<n>>, tensor<?xf32, #tenon.dims<n>>) -> tensor<?xf32, #tenon.dims<n>>
  return %y : tensor<?xf32, #tenon.dims<n>>
}

// -----

// CHECK-LABEL: @samples
// CHECK: %y = tenon.mul %x, %factor
// CHECK-NEXT: tenon.mul %{{\w+}}, %factor
// CHECK-NEXT: return
func.func @samples(%x: tensor<3xf32>) -> tensor<3xf32> {
  %shape = tenon.shape_of %x : (tensor<3xf32>) -> tensor<1xi64>
  %factor = tenon.random %shape dtype = f32 distribution = normal : (tensor<1xi64>) -> tensor<3xf32>
  %y = tenon.mul %x, %factor : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @positions
// CHECK: %y = tenon.mul %x, %factor
// CHECK: tenon.mul %{{\w+}}, %factor
// CHECK-NEXT: tenon.reduce
func.func @positions(%x: tensor<f32>, %mask: tensor<5xi1>) -> tensor<?xf32> {
  %found = tenon.nonzero %mask : (tensor<5xi1>) -> tensor<?xi64>
  %factor = tenon.cast %found dtype = f32 : (tensor<?xi64>) -> tensor<?xf32>
  %y = tenon.mul %x, %factor : (tensor<f32>, tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
