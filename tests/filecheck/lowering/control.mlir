// RUN: tenon-opt %s -p tenon-lower-to-trt | filecheck %s
// RUN: tenon-opt %s -p tenon-lower-to-trt --print-op-generic | tenon-opt | filecheck %s

// CHECK-LABEL: @a_shorter_branch_is_padded
// CHECK: trt.if %c ({
// CHECK: trt.concatenation {{.*}} -> tensor<3xf32>
// CHECK: }) : (tensor<i1>) -> tensor<3xf32>
// CHECK: trt.slice
func.func @a_shorter_branch_is_padded(%c: tensor<i1>, %x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<?xf32> {
  %z = tenon.if %c ({
    tenon.yield %x : (tensor<2xf32>) -> ()
  }, {
    tenon.yield %y : (tensor<3xf32>) -> ()
  }) : (tensor<i1>) -> tensor<?xf32>
  return %z : tensor<?xf32>
}

// CHECK-LABEL: @a_branch_for_some_sizes_stays_on_the_host
// CHECK: tenon.host = "only one branch needs n == 6, and TensorRT checks both"
func.func @a_branch_for_some_sizes_stays_on_the_host(%c: tensor<i1>, %x: tensor<?xf32, #tenon.dims<n>>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %z = tenon.if %c ({
    %r = tenon.reshape %x target = [2, 3] : (tensor<?xf32, #tenon.dims<n>>) -> tensor<2x3xf32>
    tenon.yield %r : (tensor<2x3xf32>) -> ()
  }, {
    tenon.yield %y : (tensor<2x3xf32>) -> ()
  }) : (tensor<i1>) -> tensor<2x3xf32>
  return %z : tensor<2x3xf32>
}

// CHECK-LABEL: @a_loop_in_reverse_counts_upward
// CHECK: trt.loop %{{[^ ]*}}, %x ({
// CHECK: operation = SUB
// CHECK: trt.gather %rows
func.func @a_loop_in_reverse_counts_upward(%rows: tensor<5xf32>, %x: tensor<f32>) -> tensor<f32> {
  %n = tenon.constant data = <[5] : tensor<i64>> : () -> tensor<i64>
  %y = tenon.loop %n, %x reverse = true ({
  ^bb0(%i: tensor<i64>, %h: tensor<f32>):
    %row = tenon.gather %rows, %i axis = 0 : (tensor<5xf32>, tensor<i64>) -> tensor<f32>
    %next = tenon.pow %h, %row : (tensor<f32>, tensor<f32>) -> tensor<f32>
    tenon.yield %next : (tensor<f32>) -> ()
  }) : (tensor<i64>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: @a_small_scatter_selects_and_reduces
// CHECK-NOT: trt.loop
// CHECK: trt.select {{.*}} -> tensor<4x9x1xf32>
// CHECK: trt.reduce {{.*}} kind = max
func.func @a_small_scatter_selects_and_reduces(%x: tensor<4xf32>, %i: tensor<9x1xi64>, %u: tensor<9xf32>) -> tensor<4xf32> {
  %y = tenon.scatter_nd %x, %i, %u reduction = max : (tensor<4xf32>, tensor<9x1xi64>, tensor<9xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @a_large_scatter_sorts_and_scans
// CHECK-NOT: trt.loop
// CHECK: trt.cumulative
// CHECK-NOT: trt.loop
// CHECK-NOT: tenon.scatter_nd
func.func @a_large_scatter_sorts_and_scans(%x: tensor<?xf32>, %i: tensor<9000x1xi64>, %u: tensor<9000xf32>) -> tensor<?xf32> {
  %y = tenon.scatter_nd %x, %i, %u reduction = add : (tensor<?xf32>, tensor<9000x1xi64>, tensor<9000xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
