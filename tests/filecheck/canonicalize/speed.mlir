// RUN: tenon-opt %s --split-input-file -p tenon-speed | filecheck %s

// CHECK-LABEL: @scale_weights_before(
// CHECK-NEXT: %0 = tenon.weight label = w data = <[1.0, 2.0, 3.0, 4.0] : tensor<2x2xf32>>
// CHECK-NEXT: %1 = tenon.weight label = b data = <[1.0, 2.0] : tensor<2xf32>>
// CHECK-NEXT: %2 = tenon.constant data = <[0.5] : tensor<f32>>
// CHECK-NEXT: %3 = tenon.mul %0, %2
// CHECK-NEXT: %4 = tenon.matmul %x, %3
// CHECK-NEXT: %5 = tenon.mul %1, %2
// CHECK-NEXT: %6 = tenon.add %4, %5
// CHECK-NEXT: return %6 :
func.func @scale_weights_before(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = tenon.weight label = w data = <[1.0, 2.0, 3.0, 4.0] : tensor<2x2xf32>> : () -> tensor<2x2xf32>
  %1 = tenon.matmul %x, %0 : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %2 = tenon.weight label = b data = <[1.0, 2.0] : tensor<2xf32>> : () -> tensor<2xf32>
  %3 = tenon.add %1, %2 : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %4 = tenon.constant data = <[0.5] : tensor<f32>> : () -> tensor<f32>
  %5 = tenon.mul %3, %4 : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %5 : tensor<3x2xf32>
}

// -----

// CHECK-LABEL: @scale_weights_after(
// CHECK-NEXT: %0 = tenon.weight label = w data = <[1.0, 2.0, 3.0, 4.0] : tensor<2x2xf32>>
// CHECK-NEXT: %1 = tenon.constant data = <[0.5] : tensor<f32>>
// CHECK-NEXT: %2 = tenon.mul %0, %1
// CHECK-NEXT: %3 = tenon.matmul %x, %2
// CHECK-NEXT: return %3 :
func.func @scale_weights_after(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = tenon.constant data = <[0.5] : tensor<f32>> : () -> tensor<f32>
  %1 = tenon.mul %x, %0 : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %2 = tenon.weight label = w data = <[1.0, 2.0, 3.0, 4.0] : tensor<2x2xf32>> : () -> tensor<2x2xf32>
  %3 = tenon.matmul %1, %2 : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  return %3 : tensor<3x2xf32>
}

// -----

// CHECK-LABEL: @scale_queries(
// CHECK-NEXT: %0 = tenon.constant data = <[0.5] : tensor<f32>>
// CHECK-NEXT: %1 = tenon.mul %q, %0
// CHECK-NEXT: %2 = tenon.attention %1, %q, %q
// CHECK-NEXT: return %2 :
func.func @scale_queries(%q: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = tenon.attention %q, %q, %q scale = 0.5 : (tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

// -----

// CHECK-LABEL: @merge_siblings(
// CHECK-NEXT: %0 = tenon.weight label = v data = <[5.0, 6.0, 7.0, 8.0] : tensor<2x2xf32>>
// CHECK-NEXT: %1 = tenon.weight label = w data = <[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0] : tensor<2x4xf32>>
// CHECK-NEXT: %2 = tenon.concat %0, %1 axis = 1
// CHECK-NEXT: %3 = tenon.matmul %x, %2
// CHECK-NEXT: %4 = tenon.constant data = <[0, 2, 1] : tensor<3xi64>>
// CHECK-NEXT: %5 = tenon.slice %3, %4 axis = 1
// CHECK-NEXT: %6 = tenon.constant data = <[2, 4, 1] : tensor<3xi64>>
// CHECK-NEXT: %7 = tenon.slice %3, %6 axis = 1
// CHECK-NEXT: return %5, %7 :
func.func @merge_siblings(%x: tensor<3x2xf32>) -> (tensor<3x2xf32>, tensor<3x4xf32>) {
  %0 = tenon.weight label = v data = <[5.0, 6.0, 7.0, 8.0] : tensor<2x2xf32>> : () -> tensor<2x2xf32>
  %1 = tenon.matmul %x, %0 : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %2 = tenon.weight label = w data = <[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0] : tensor<2x4xf32>> : () -> tensor<2x4xf32>
  %3 = tenon.matmul %x, %2 : (tensor<3x2xf32>, tensor<2x4xf32>) -> tensor<3x4xf32>
  return %1, %3 : tensor<3x2xf32>, tensor<3x4xf32>
}

// -----

// CHECK-LABEL: @join_summed_products(
// CHECK-NEXT: %0 = tenon.weight label = v data = <[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0] : tensor<2x4xf32>>
// CHECK-NEXT: %1 = tenon.weight label = w data = <[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0] : tensor<3x4xf32>>
// CHECK-NEXT: %2 = tenon.concat %x, %y axis = 1
// CHECK-NEXT: %3 = tenon.concat %0, %1 axis = 0
// CHECK-NEXT: %4 = tenon.matmul %2, %3
// CHECK-NEXT: return %4 :
func.func @join_summed_products(%x: tensor<5x2xf32>, %y: tensor<5x3xf32>) -> tensor<5x4xf32> {
  %0 = tenon.weight label = v data = <[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0] : tensor<2x4xf32>> : () -> tensor<2x4xf32>
  %1 = tenon.matmul %x, %0 : (tensor<5x2xf32>, tensor<2x4xf32>) -> tensor<5x4xf32>
  %2 = tenon.weight label = w data = <[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0] : tensor<3x4xf32>> : () -> tensor<3x4xf32>
  %3 = tenon.matmul %y, %2 : (tensor<5x3xf32>, tensor<3x4xf32>) -> tensor<5x4xf32>
  %4 = tenon.add %1, %3 : (tensor<5x4xf32>, tensor<5x4xf32>) -> tensor<5x4xf32>
  return %4 : tensor<5x4xf32>
}

// -----

// CHECK-LABEL: @join_padded_parts(
// CHECK-NEXT: %0 = tenon.concat %y, %x axis = 0
// CHECK-NEXT: return %0 :
func.func @join_padded_parts(%x: tensor<3xf32>, %y: tensor<2xf32>) -> tensor<5xf32> {
  %0 = tenon.constant data = <[0.0] : tensor<f32>> : () -> tensor<f32>
  %1 = tenon.constant data = <[2] : tensor<1xi64>> : () -> tensor<1xi64>
  %2 = tenon.constant data = <[0.0, 0.0] : tensor<2xf32>> : () -> tensor<2xf32>
  %3 = tenon.concat %2, %x axis = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  %4 = tenon.constant data = <[0.0] : tensor<f32>> : () -> tensor<f32>
  %5 = tenon.constant data = <[3] : tensor<1xi64>> : () -> tensor<1xi64>
  %6 = tenon.constant data = <[0.0, 0.0, 0.0] : tensor<3xf32>> : () -> tensor<3xf32>
  %7 = tenon.concat %y, %6 axis = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  %8 = tenon.add %3, %7 : (tensor<5xf32>, tensor<5xf32>) -> tensor<5xf32>
  return %8 : tensor<5xf32>
}

// -----

// CHECK-LABEL: @join_interleaved_parts(
// CHECK-NEXT: %0 = tenon.concat %x, %y axis = 1
// CHECK-NEXT: %1 = tenon.reshape %0 target = [4]
// CHECK-NEXT: return %1 :
func.func @join_interleaved_parts(%x: tensor<2x1xf32>, %y: tensor<2x1xf32>) -> tensor<4xf32> {
  %0 = tenon.constant data = <[0.0, 0.0] : tensor<2x1xf32>> : () -> tensor<2x1xf32>
  %1 = tenon.concat %x, %0 axis = 1 : (tensor<2x1xf32>, tensor<2x1xf32>) -> tensor<2x2xf32>
  %2 = tenon.reshape %1 target = [4] : (tensor<2x2xf32>) -> tensor<4xf32>
  %3 = tenon.concat %0, %y axis = 1 : (tensor<2x1xf32>, tensor<2x1xf32>) -> tensor<2x2xf32>
  %4 = tenon.reshape %3 target = [4] : (tensor<2x2xf32>) -> tensor<4xf32>
  %5 = tenon.add %2, %4 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %5 : tensor<4xf32>
}

// -----

// CHECK-LABEL: @pad_odd_keys(
// CHECK: %[[K:.*]] = tenon.concat %k, {{.*}} -> tensor<2x6x4xf32>
// CHECK: %[[S:.*]] = tenon.matmul %q, %[[K]] transpose_rhs = true {{.*}} -> tensor<2x3x6xf32>
// CHECK: %[[MASKED:.*]] = tenon.select %{{.*}}, %[[S]], %
// CHECK: tenon.softmax %[[MASKED]] axis = 2
// CHECK-NOT: tenon.slice
// CHECK: tenon.matmul {{.*}} (tensor<2x3x6xf32>, tensor<2x6x4xf32>) -> tensor<2x3x4xf32>
func.func @pad_odd_keys(%q: tensor<2x3x4xf32>, %k: tensor<2x5x4xf32>) -> tensor<2x3x4xf32> {
  %y = tenon.attention %q, %k, %k : (tensor<2x3x4xf32>, tensor<2x5x4xf32>, tensor<2x5x4xf32>) -> tensor<2x3x4xf32>
  return %y : tensor<2x3x4xf32>
}

// -----

// CHECK-LABEL: @leave_fused_attention(
// CHECK-NEXT: tenon.attention %q, %k, %k
func.func @leave_fused_attention(%q: tensor<2x3x4xf16>, %k: tensor<2x5x4xf16>) -> tensor<2x3x4xf16> {
  %y = tenon.attention %q, %k, %k : (tensor<2x3x4xf16>, tensor<2x5x4xf16>, tensor<2x5x4xf16>) -> tensor<2x3x4xf16>
  return %y : tensor<2x3x4xf16>
}
