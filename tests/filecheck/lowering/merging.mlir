// RUN: tenon-opt %s -p tenon-lower-to-trt | filecheck %s

// CHECK-LABEL: @one_shuffle
// CHECK-NEXT: trt.constant data = <[0, 6, 4]
// CHECK-NEXT: trt.shuffle %x, %{{\w+}} first_transpose = [0, 2, 1] second_transpose = [1, 0, 2] zero_is_placeholder = true
// CHECK-NEXT: return
func.func @one_shuffle(%x: tensor<?x3x8xf32, #tenon.dims<n, 3, 8>>) -> tensor<6x?x4xf32> {
  %a = tenon.transpose %x permutation = [0, 2, 1] : (tensor<?x3x8xf32, #tenon.dims<n, 3, 8>>) -> tensor<?x8x3xf32>
  %b = tenon.reshape %a target = [0, 6, 4] : (tensor<?x8x3xf32>) -> tensor<?x6x4xf32>
  %c = tenon.transpose %b permutation = [1, 0, 2] : (tensor<?x6x4xf32>) -> tensor<6x?x4xf32>
  return %c : tensor<6x?x4xf32>
}

// CHECK-LABEL: @conversions_only_at_the_ends
// CHECK-NEXT: trt.convert %x dtype = i32
// CHECK-NOT: trt.convert
// CHECK: trt.elementwise {{.*}} operation = MAX
// CHECK-NEXT: trt.convert {{.*}} dtype = i8
// CHECK-NEXT: return
func.func @conversions_only_at_the_ends(%x: tensor<4xi8>) -> tensor<4xi8> {
  %a = tenon.mul %x, %x : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  %b = tenon.max %a, %x : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  return %b : tensor<4xi8>
}
