// RUN: tenon-opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK: tenon.top_k %x, %k axis = 1 largest = false : {{.*}} -> (tensor<2x3xf32>, tensor<2x3xi64>)
// CHECK: tenon.nonzero %mask : (tensor<5xi1>) -> tensor<?xi64, #tenon.dims<found>>
func.func @round_trip(%x: tensor<2x5xf32>, %mask: tensor<5xi1>) {
  %k = tenon.constant data = <[3] : tensor<1xi64>> : () -> tensor<1xi64>
  %values, %indices = tenon.top_k %x, %k axis = 1 largest = false : (tensor<2x5xf32>, tensor<1xi64>) -> (tensor<2x3xf32>, tensor<2x3xi64>)
  %positions = tenon.nonzero %mask : (tensor<5xi1>) -> tensor<?xi64, #tenon.dims<found>>
  return
}

// -----

// CHECK: the axis must hold as many elements as are taken
func.func @too_many(%x: tensor<2xf32>) {
  %k = tenon.constant data = <[3] : tensor<1xi64>> : () -> tensor<1xi64>
  %values, %indices = tenon.top_k %x, %k axis = 0 : (tensor<2xf32>, tensor<1xi64>) -> (tensor<3xf32>, tensor<3xi64>)
  return
}

// -----

// CHECK: tenon.top_k of i1[2], i64[1]: does not take i1
func.func @booleans(%x: tensor<2xi1>, %k: tensor<1xi64>) {
  %values, %indices = tenon.top_k %x, %k axis = 0 : (tensor<2xi1>, tensor<1xi64>) -> (tensor<?xi1>, tensor<?xi64>)
  return
}

// -----

// CHECK: the mask must be a vector
func.func @matrix(%mask: tensor<2x2xi1>) {
  %positions = tenon.nonzero %mask : (tensor<2x2xi1>) -> tensor<?xi64>
  return
}

// -----

// CHECK: trt.top_k of f32[9]: needs at least two axes
func.func @layer_on_a_vector(%x: tensor<9xf32>) {
  %values, %indices = trt.top_k %x k = 2 : (tensor<9xf32>) -> (tensor<2xf32>, tensor<2xi32>)
  return
}

// -----

// CHECK: k must be from 1 to 3840
func.func @past_the_limit(%x: tensor<1x5000xf32>) {
  %values, %indices = trt.top_k %x k = 4000 : (tensor<1x5000xf32>) -> (tensor<1x4000xf32>, tensor<1x4000xi32>)
  return
}

// -----

// CHECK: the status must be i32[]
func.func @status(%x: tensor<2xi32>) {
  trt.check %x problems = ["node 'a': wrong"] : (tensor<2xi32>) -> ()
  return
}
