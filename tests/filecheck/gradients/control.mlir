// RUN: tenon-opt %s --split-input-file -p 'tenon-grad{wrt=x of=y},tenon-canonicalize' | filecheck %s

// The way back branches on the same condition.
// CHECK: tenon.if %[[c:.*]] ({
// CHECK-NEXT: tenon.sin
// CHECK: tenon.if %[[c]] ({
// CHECK-NEXT: tenon.cos
func.func @main(%c: tensor<i1>, %x: tensor<f32>) -> tensor<f32> {
  %y = tenon.if %c ({
    %s = tenon.sin %x : (tensor<f32>) -> tensor<f32>
    tenon.yield %s : (tensor<f32>) -> ()
  }, {
    tenon.yield %x : (tensor<f32>) -> ()
  }) : (tensor<i1>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// The forward loop runs once, and stacks what each trip began with.
// CHECK: %{{.*}}, %[[history:.*]] = tenon.loop
// CHECK: tenon.loop {{.*}} reverse = true
// CHECK: tenon.gather %[[history]]
// CHECK: tenon.cos
// CHECK-NOT: tenon.loop
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %n = tenon.constant data = <[5] : tensor<i64>> : () -> tensor<i64>
  %y = tenon.loop %n, %x ({
  ^bb0(%i: tensor<i64>, %h: tensor<f32>):
    %next = tenon.sin %h : (tensor<f32>) -> tensor<f32>
    tenon.yield %next : (tensor<f32>) -> ()
  }) : (tensor<i64>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
