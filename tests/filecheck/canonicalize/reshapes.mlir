// RUN: tenon-opt %s -p tenon-canonicalize | filecheck %s

// CHECK-LABEL: @merge_reshapes
// CHECK-NEXT: tenon.reshape %x target = [4, 6]
// CHECK-NEXT: return
func.func @merge_reshapes(%x: tensor<2x3x4xf32>) -> tensor<4x6xf32> {
  %a = tenon.reshape %x target = [-1] : (tensor<2x3x4xf32>) -> tensor<24xf32>
  %b = tenon.reshape %a target = [4, -1] : (tensor<24xf32>) -> tensor<4x6xf32>
  return %b : tensor<4x6xf32>
}

// CHECK-LABEL: @dynamic_to_static
// CHECK-NEXT: tenon.reshape %x target = [0, 12] : {{.*}} -> tensor<?x12xf32, #tenon.dims<n, 12>>
// CHECK-NEXT: return
func.func @dynamic_to_static(%x: tensor<?x3x4xf32, #tenon.dims<n, 3, 4>>) -> tensor<?x?xf32> {
  %target = tenon.constant data = <[0, -1] : tensor<2xi64>> : () -> tensor<2xi64>
  %y = tenon.dynamic_reshape %x, %target : (tensor<?x3x4xf32, #tenon.dims<n, 3, 4>>, tensor<2xi64>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
