// RUN: tenon-opt %s --print-op-generic | tenon-opt | filecheck %s

// CHECK: %w = tenon.weight label = "layer 1/w" data = <[1.0, 2.0] : tensor<2xf32>> :
func.func private @scaled(%x: tensor<2xf32>) -> tensor<2xf32> {
  %w = tenon.weight label = "layer 1/w" data = <[1.0, 2.0] : tensor<2xf32>> : () -> tensor<2xf32>
  %y = tenon.mul %x, %w : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK: %y, %dx = tenon.grad @scaled(%x, %dy) of "y" wrt ["x"] :
func.func @main(%x: tensor<2xf32>, %dy: tensor<2xf32>) -> tensor<2xf32> {
  %y, %dx = tenon.grad @scaled(%x, %dy) of "y" wrt ["x"] : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return %dx : tensor<2xf32>
}
