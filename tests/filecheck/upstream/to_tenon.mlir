// RUN: xdsl-opt %s -p convert-to-tenon,tenon-canonicalize | filecheck %s

// CHECK-LABEL: @dense
// CHECK-NEXT: %0 = tenon.matmul %x, %w
// CHECK-NEXT: %1 = tenon.add %b, %0
// CHECK-NEXT: %y = tenon.tanh %1
// CHECK-NEXT: "test.op"(%y)
func.func @dense(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>, %b: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %h = linalg.matmul ins(%x, %w : tensor<2x3xf32>, tensor<3x4xf32>) outs(%b : tensor<2x4xf32>) -> tensor<2x4xf32>
  %y = math.tanh %h : tensor<2x4xf32>
  "test.op"(%y) : (tensor<2x4xf32>) -> ()
  return %y : tensor<2x4xf32>
}
