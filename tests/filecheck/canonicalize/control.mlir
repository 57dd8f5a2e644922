// RUN: tenon-opt %s -p tenon-canonicalize | filecheck %s

// CHECK-LABEL: @inline_known_branch
// CHECK-NEXT: tenon.exp %x
// CHECK-NEXT: return
func.func @inline_known_branch(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = tenon.constant data = <[false] : tensor<i1>> : () -> tensor<i1>
  %y = tenon.if %c ({
    tenon.yield %x : (tensor<2xf32>) -> ()
  }, {
    %e = tenon.exp %x : (tensor<2xf32>) -> tensor<2xf32>
    tenon.yield %e : (tensor<2xf32>) -> ()
  }) : (tensor<i1>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @drop_unused_branch_results_then_branch_to_select
// CHECK-NEXT: tenon.select %c, %x, %y
// CHECK-NEXT: return
func.func @drop_unused_branch_results_then_branch_to_select(%c: tensor<i1>, %x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %unused, %z = tenon.if %c ({
    %e = tenon.exp %x : (tensor<2xf32>) -> tensor<2xf32>
    tenon.yield %e, %x : (tensor<2xf32>, tensor<2xf32>) -> ()
  }, {
    tenon.yield %y, %y : (tensor<2xf32>, tensor<2xf32>) -> ()
  }) : (tensor<i1>) -> (tensor<2xf32>, tensor<2xf32>)
  return %z : tensor<2xf32>
}

// CHECK-LABEL: @hoist_fixed_condition_and_drop_idle_loop_values
// CHECK: %[[count:.*]] = tenon.select %c, %n
// CHECK-NEXT: tenon.loop %[[count]], %x ({
// CHECK-NEXT: ^bb0(%{{.*}}: tensor<i64>, %[[h:.*]]: tensor<2xf32>):
// CHECK-NEXT: tenon.mul %[[h]], %y
func.func @hoist_fixed_condition_and_drop_idle_loop_values(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %r:3 = tenon.loop %n, %c, %x, %y conditional = true ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %h: tensor<2xf32>, %w: tensor<2xf32>):
    %next = tenon.mul %h, %w : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    tenon.yield %go, %next, %w : (tensor<i1>, tensor<2xf32>, tensor<2xf32>) -> ()
  }) : (tensor<i64>, tensor<i1>, tensor<2xf32>, tensor<2xf32>) -> (tensor<i1>, tensor<2xf32>, tensor<2xf32>)
  return %r#1 : tensor<2xf32>
}

// CHECK-LABEL: @settle_shapes
// CHECK: ^bb0(%{{.*}}: tensor<i64>, %{{.*}}: tensor<2xf32>):
func.func @settle_shapes(%n: tensor<i64>, %x: tensor<2xf32>) -> tensor<?xf32> {
  %y = tenon.loop %n, %x ({
  ^bb0(%i: tensor<i64>, %h: tensor<?xf32>):
    %next = tenon.exp %h : (tensor<?xf32>) -> tensor<?xf32>
    tenon.yield %next : (tensor<?xf32>) -> ()
  }) : (tensor<i64>, tensor<2xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @unroll
// CHECK-NOT: tenon.loop
// CHECK: return %{{.*}} : tensor<8xf32>
func.func @unroll(%x: tensor<2xf32>) -> tensor<?xf32> {
  %n = tenon.constant data = <[2] : tensor<i64>> : () -> tensor<i64>
  %y = tenon.loop %n, %x ({
  ^bb0(%i: tensor<i64>, %h: tensor<?xf32>):
    %next = tenon.concat %h, %h axis = 0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    tenon.yield %next : (tensor<?xf32>) -> ()
  }) : (tensor<i64>, tensor<2xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @bound_by_trip_count_moving_slice_to_gather_and_append_to_stack
// CHECK: ^bb0(%[[i:.*]]: tensor<i64>):
// CHECK-NEXT: tenon.gather %x, %[[i]] axis = 0
// CHECK: }) : {{.*}} -> tensor<?x1xf32, #tenon.dims<n, 1>>
// CHECK: tenon.concat %x, {{.*}} -> tensor<?xf32, #tenon.dims<2*n>>
func.func @bound_by_trip_count_moving_slice_to_gather_and_append_to_stack(%x: tensor<?xf32, #tenon.dims<n>>) -> tensor<?xf32> {
  %n = tenon.dims %x values = [dim(0, 0)] shape = [] : (tensor<?xf32, #tenon.dims<n>>) -> tensor<i64>
  %y = tenon.loop %n, %x ({
  ^bb0(%i: tensor<i64>, %h: tensor<?xf32>):
    %window = tenon.dims %i, %x values = [element(0, 0), min(1, dim(1, 0) - element(0, 0)), 1] shape = [3] : (tensor<i64>, tensor<?xf32, #tenon.dims<n>>) -> tensor<3xi64>
    %item = tenon.slice %x, %window axis = 0 : (tensor<?xf32, #tenon.dims<n>>, tensor<3xi64>) -> tensor<?xf32>
    %next = tenon.concat %h, %item axis = 0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    tenon.yield %next : (tensor<?xf32>) -> ()
  }) : (tensor<i64>, tensor<?xf32, #tenon.dims<n>>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
