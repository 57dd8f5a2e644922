// RUN: tenon-opt %s -p 'tenon-precision{precision=f16}' | filecheck %s
// RUN: tenon-opt %s -p 'tenon-precision{precision=f16},tenon-lower-to-trt,tenon-widen-accumulators' | filecheck %s --check-prefix=WIDEN
// RUN: tenon-opt %s -p tenon-lower-to-trt,tenon-split-products | filecheck %s --check-prefix=SPLIT

func.func @main(%x: tensor<3x1xf32>) -> tensor<3x2xf32> {
  %w = tenon.constant data = <[1.0001, 2.0] : tensor<1x2xf32>> : () -> tensor<1x2xf32>
  %a = tenon.matmul %x, %w : (tensor<3x1xf32>, tensor<1x2xf32>) -> tensor<3x2xf32>
  %h = tenon.relu %a : (tensor<3x2xf32>) -> tensor<3x2xf32>
  %y = tenon.softmax %h axis = 1 : (tensor<3x2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK: tenon.cast %x dtype = f16
// CHECK-NEXT: tenon.constant data = <[1.0, 2.0] : tensor<1x2xf16>>
// CHECK-NEXT: tenon.matmul {{.*}} -> tensor<3x2xf16>
// CHECK-NEXT: tenon.relu {{.*}} -> tensor<3x2xf16>
// CHECK-NEXT: tenon.cast {{.*}} dtype = f32
// CHECK-NEXT: tenon.softmax {{.*}} -> tensor<3x2xf32>

// WIDEN: %[[W:.*]] = trt.constant data = <[1.0, 2.0] : tensor<1x2xf16>>
// WIDEN: trt.cast %[[W]] dtype = f32
// WIDEN-NEXT: trt.matrix_multiply {{.*}} -> tensor<3x2xf32>
// WIDEN-NEXT: trt.cast {{.*}} dtype = f16

// The weights are split while compiling.
// SPLIT-DAG: trt.constant data = <[1.0, 2.0] : tensor<1x2xf32>>
// SPLIT-DAG: trt.constant data = <[0.000100016594, 0.0] : tensor<1x2xf32>>
// SPLIT: trt.matrix_multiply
// SPLIT-NEXT: trt.matrix_multiply
// SPLIT-NEXT: trt.matrix_multiply
// SPLIT-NEXT: trt.elementwise {{.*}} operation = SUM
// SPLIT-NEXT: trt.elementwise {{.*}} operation = SUM
// SPLIT-NEXT: trt.activation
