// RUN: xdsl-opt %s -p convert-tenon-to-linalg | filecheck %s

// CHECK-LABEL: @tanh
// CHECK: linalg.generic
// CHECK: math.tanh %{{.*}} : f32
func.func @tanh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.tanh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// No formula in arith is exact, so the op stays.
// CHECK-LABEL: @remainder
// CHECK-NEXT: tenon.mod
func.func @remainder(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.mod %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
