// RUN: tenon-opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK: the condition must be i1[]
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %z = tenon.if %n ({
    tenon.yield %x : (tensor<2xf32>) -> ()
  }, {
    tenon.yield %x : (tensor<2xf32>) -> ()
  }) : (tensor<i64>) -> tensor<2xf32>
  return
}

// -----

// CHECK: the branches must give as many values
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %z = tenon.if %c ({
    tenon.yield %x : (tensor<2xf32>) -> ()
  }, {
    tenon.yield %x, %x : (tensor<2xf32>, tensor<2xf32>) -> ()
  }) : (tensor<i1>) -> tensor<2xf32>
  return
}

// -----

// CHECK: one branch gives f32[2] and the other i64[]
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %z = tenon.if %c ({
    tenon.yield %x : (tensor<2xf32>) -> ()
  }, {
    tenon.yield %n : (tensor<i64>) -> ()
  }) : (tensor<i1>) -> tensor<2xf32>
  return
}

// -----

// CHECK: takes no arguments
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %z = tenon.if %c ({
    ^bb0(%h: tensor<2xf32>):
    tenon.yield %h : (tensor<2xf32>) -> ()
  }, {
    tenon.yield %x : (tensor<2xf32>) -> ()
  }) : (tensor<i1>) -> tensor<2xf32>
  return
}

// -----

// CHECK: TensorRT needs the same shapes from both branches
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %z = trt.if %c ({
    tenon.yield %x : (tensor<2xf32>) -> ()
  }, {
    tenon.yield %y : (tensor<3xf32>) -> ()
  }) : (tensor<i1>) -> tensor<2xf32>
  return
}

// -----

// CHECK: the trip count must be i64[]
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %z:1 = tenon.loop %c, %x ({
  ^bb0(%i: tensor<i64>, %h: tensor<2xf32>):
    tenon.yield %h : (tensor<2xf32>) -> ()
  }) : (tensor<i1>, tensor<2xf32>) -> (tensor<2xf32>)
  return
}

// -----

// CHECK: the body takes a counter of i64[], then the carried tensors
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %z:1 = tenon.loop %n, %x ({
  ^bb0(%h: tensor<2xf32>):
    tenon.yield %h : (tensor<2xf32>) -> ()
  }) : (tensor<i64>, tensor<2xf32>) -> (tensor<2xf32>)
  return
}

// -----

// CHECK: needs an operand and a yielded value for each
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %z:1 = tenon.loop %n, %x ({
  ^bb0(%i: tensor<i64>, %h: tensor<2xf32>):
    tenon.yield %h, %h : (tensor<2xf32>, tensor<2xf32>) -> ()
  }) : (tensor<i64>, tensor<2xf32>) -> (tensor<2xf32>)
  return
}

// -----

// CHECK: a carried value cannot change its type or rank
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %z:1 = tenon.loop %n, %x ({
  ^bb0(%i: tensor<i64>, %h: tensor<2xf32>):
    tenon.yield %i : (tensor<i64>) -> ()
  }) : (tensor<i64>, tensor<2xf32>) -> (tensor<2xf32>)
  return
}

// -----

// CHECK: a carried value must keep each size that its type states
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %z:1 = tenon.loop %n, %x ({
  ^bb0(%i: tensor<i64>, %h: tensor<2xf32>):
    tenon.yield %y : (tensor<3xf32>) -> ()
  }) : (tensor<i64>, tensor<2xf32>) -> (tensor<2xf32>)
  return
}

// -----

// CHECK: the first carried value must be i1[]
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %z:1 = tenon.loop %n, %x conditional = true ({
  ^bb0(%i: tensor<i64>, %h: tensor<2xf32>):
    tenon.yield %h : (tensor<2xf32>) -> ()
  }) : (tensor<i64>, tensor<2xf32>) -> (tensor<2xf32>)
  return
}

// -----

// CHECK: a loop with a condition cannot run in reverse
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %z:1 = tenon.loop %n, %c conditional = true reverse = true ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>):
    tenon.yield %go : (tensor<i1>) -> ()
  }) : (tensor<i64>, tensor<i1>) -> (tensor<i1>)
  return
}

// -----

// CHECK: a stacked row must have its stated shape
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %s = tenon.constant data = <[3] : tensor<1xi64>> : () -> tensor<1xi64>
  %z:1 = tenon.loop %n, %s ({
  ^bb0(%i: tensor<i64>):
    tenon.yield %x : (tensor<2xf32>) -> ()
  }) : (tensor<i64>, tensor<1xi64>) -> (tensor<?x2xf32>)
  return
}

// -----

// CHECK: TensorRT cannot change a shape from trip to trip
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %z:1 = trt.loop %n, %x ({
  ^bb0(%i: tensor<i64>, %g: tensor<?xf32>):
    tenon.yield %y : (tensor<3xf32>) -> ()
  }) : (tensor<i64>, tensor<2xf32>) -> (tensor<?xf32>)
  return
}

// -----

// CHECK: the builder fails on a stack in reverse
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %z:1 = trt.loop %n, %x reverse = true ({
  ^bb0(%i: tensor<i64>, %h: tensor<2xf32>):
    tenon.yield %h : (tensor<2xf32>) -> ()
  }) : (tensor<i64>, tensor<2xf32>) -> (tensor<2xf32>)
  return
}

// -----

// CHECK: TensorRT must know the length of a stack before the loop
func.func @f(%c: tensor<i1>, %n: tensor<i64>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %s = tenon.constant data = <[2] : tensor<1xi64>> : () -> tensor<1xi64>
  %z:2 = trt.loop %n, %c, %s conditional = true ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>):
    tenon.yield %go, %x : (tensor<i1>, tensor<2xf32>) -> ()
  }) : (tensor<i64>, tensor<i1>, tensor<1xi64>) -> (tensor<i1>, tensor<?x2xf32>)
  return
}

// -----

// CHECK: must end a branch or a loop's body
func.func @f(%x: tensor<2xf32>) {
  tenon.yield %x : (tensor<2xf32>) -> ()
}
