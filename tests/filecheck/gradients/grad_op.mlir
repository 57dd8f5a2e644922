// RUN: tenon-opt %s --split-input-file --verify-diagnostics -p tenon-expand-grad,tenon-canonicalize | filecheck %s

func.func private @square(%x: tensor<f32>) -> tensor<f32> {
  %y = tenon.mul %x, %x : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: @main
// CHECK-NEXT: %[[SLOPE:.*]] = tenon.add %a, %a
// CHECK-NEXT: return %[[SLOPE]]
func.func @main(%a: tensor<f32>) -> tensor<f32> {
  %y, %slope = tenon.grad @square(%a) of "y" wrt ["x"] : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return %slope : tensor<f32>
}

// -----

func.func private @flip(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = tenon.neg %x : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK: tenon.grad needs 2 operands and 2 results
func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {
  %y, %slope = tenon.grad @flip(%a) of "y" wrt ["x"] : (tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return %slope : tensor<2xf32>
}

// -----

// CHECK: @main calls itself, so it cannot be expanded
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %y, %slope = tenon.grad @main(%x) of "slope" wrt ["x"] : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return %slope : tensor<f32>
}
