"""Written by training/tools/train.py. A positive weight speaks for a read."""

_PAIRS = """
bias=-0.52 disclaims=0.47 first:add=-0.34 first:apply=-0.14 first:browser=-0.49 first:campaign=0.38 first:check=-1.04
first:close=-0.15 first:code=0.08 first:comment=0.24 first:compose=-0.45 first:config=-0.46 first:conversations=-0.10
first:convert=1.32 first:count=-0.56 first:create=-0.35 first:delete=-0.19 first:describe=0.26 first:download=0.24
first:edit=-0.07 first:estimate=-0.46 first:export=0.37 first:extract=0.87 first:fetch=0.29 first:file=-0.31
first:find=-0.45 first:format=-1.16 first:function=-0.20 first:generate=-0.26 first:get=0.42 first:invoice=0.13
first:jira=-0.07 first:label=0.58 first:list=-0.42 first:load=-0.23 first:log=-1.01 first:manage=-0.27 first:mark=-0.66
first:merge=0.37 first:message=0.73 first:open=-0.32 first:order=0.55 first:page=-0.46 first:payout=0.22
first:pipeline=0.11 first:process=-0.49 first:query=-0.46 first:queue=0.16 first:read=0.27 first:record=0.14
first:refund=-0.06 first:render=0.21 first:report=-1.19 first:request=-0.45 first:resolve=0.16 first:retrieve=0.17
first:run=0.13 first:scan=0.24 first:search=-0.16 first:send=-0.45 first:set=-0.66 first:slack=-0.20 first:sprint=0.20
first:start=-0.26 first:status=-0.06 first:store=0.38 first:take=0.18 first:terraform=-0.15 first:ticket=0.28
first:track=0.20 first:update=-0.65 first:vacuum=-0.73 first:validate=-0.17 first:verify=0.06 first:view=0.18
first:volumes=0.11 first:web=0.09 first:write=-0.46 first:zendesk=0.17 joined-kind:act=-0.82 joined-kind:none=0.42
joined-kind:write=-2.35 last:add=-0.06 last:alert=-0.55 last:apply=-0.24 last:backup=-0.39 last:balance=1.04
last:book=0.57 last:card=0.06 last:children=0.09 last:clear=-0.37 last:comment=-0.05 last:comments=0.28
last:config=-0.09 last:contacts=-0.83 last:count=0.15 last:create=-0.12 last:database=-0.54 last:delete=-0.21
last:details=0.44 last:document=0.45 last:domain=0.18 last:edit=-0.15 last:emails=-0.17 last:event=-0.34
last:expense=-0.40 last:fetch=0.08 last:file=0.29 last:get=0.29 last:history=1.13 last:image=0.10 last:in=-0.76
last:incident=-0.69 last:info=0.85 last:invoice=-0.25 last:item=-0.32 last:job=-0.23 last:key=-0.15 last:label=-0.39
last:lead=-0.62 last:list=0.31 last:log=1.07 last:logs=0.46 last:map=0.81 last:member=-0.47 last:message=-0.22
last:messages=-0.29 last:metrics=0.18 last:note=-0.54 last:object=-0.46 last:off=-0.18 last:oncall=0.07
last:package=0.14 last:pdf=-0.79 last:permissions=0.21 last:process=-0.31 last:query=0.43 last:rate=1.39 last:read=0.23
last:record=0.38 last:refund=-0.09 last:replace=-0.49 last:report=1.01 last:requests=0.20 last:results=0.35
last:review=-0.20 last:room=-0.14 last:rooms=0.11 last:save=-0.24 last:schedule=0.94 last:search=0.42
last:settings=-0.55 last:sheet=-0.31 last:start=-0.11 last:state=0.83 last:stats=0.21 last:status=0.71
last:subscription=-0.31 last:summary=0.72 last:table=-0.43 last:tables=0.09 last:ticket=-1.03 last:time=0.46
last:timeline=0.72 last:times=0.18 last:transaction=-0.44 last:transactions=-0.44 last:transfer=0.68 last:up=-0.45
last:update=-0.17 last:usage=0.63 last:user=-0.82 last:values=0.40 last:version=-0.13 last:versions=0.13 last:view=-0.92
last:volume=-0.58 last:write=-0.05 lead-kind:act=-1.28 lead-kind:act+act=-1.04 lead-kind:act+look=0.25
lead-kind:act+none=-0.37 lead-kind:act+write=-0.13 lead-kind:look=1.78 lead-kind:look+act=0.26 lead-kind:look+look=0.17
lead-kind:look+none=0.67 lead-kind:look+write=0.67 lead-kind:order=-0.32 lead-kind:order+act=0.26
lead-kind:order+look=-0.43 lead-kind:order+none=-0.14 lead-kind:run=-0.55 lead-kind:run+act=-0.12
lead-kind:run+none=-0.26 lead-kind:run+write=-0.18 lead-kind:thing=0.89 lead-kind:thing+act=-0.13
lead-kind:thing+look=0.44 lead-kind:thing+none=0.76 lead-kind:thing+write=-0.19 lead-kind:write=-1.76
lead-kind:write+look=-0.37 lead-kind:write+none=-0.83 lead-kind:write+write=-0.51 lead:a=-0.78 lead:add=-0.17
lead:ask=0.52 lead:calculate=-0.22 lead:capture=0.31 lead:change=-0.12 lead:check=-0.66 lead:close=-0.06
lead:convert=0.99 lead:create=-0.30 lead:current=0.32 lead:delete=-0.10 lead:describe=0.11 lead:download=0.43
lead:downloads=-0.12 lead:evaluate=0.79 lead:execute=-0.25 lead:explain=0.19 lead:fetch=0.22 lead:file=-0.29
lead:format=0.58 lead:generate=-0.25 lead:get=0.44 lead:give=-0.78 lead:how=0.27 lead:increase=-0.60 lead:latest=0.47
lead:launch=-0.13 lead:load=-0.29 lead:log=-0.27 lead:look=0.12 lead:make=-0.13 lead:mark=0.66 lead:modify=-0.12
lead:move=-0.38 lead:number=0.13 lead:open=-0.32 lead:opens=-0.22 lead:pay=-0.22 lead:perform=-0.21 lead:place=0.07
lead:post=-0.08 lead:process=-0.24 lead:publish=-0.14 lead:put=-0.20 lead:query=0.24 lead:read=0.51 lead:record=-0.18
lead:remove=-0.29 lead:render=0.26 lead:replace=-0.06 lead:report=0.54 lead:request=-0.47 lead:resolve=-0.29
lead:retrieve=0.30 lead:return=0.61 lead:returns=0.86 lead:run=-0.15 lead:save=-0.11 lead:search=0.10 lead:send=-0.26
lead:set=-0.55 lead:show=0.61 lead:start=-0.44 lead:stop=-0.20 lead:submit=-0.25 lead:switch=-0.08 lead:take=-0.65
lead:tell=-0.72 lead:the=0.55 lead:transfer=-0.21 lead:turn=-0.09 lead:type=0.22 lead:update=-0.25 lead:whether=0.55
name-first:act=0.35 name-first:look=-0.56 name-first:none=-0.13 name-first:write=-0.18 name-has:act=-0.36
name-has:look=1.50 name-has:write=-1.55 name-last:act=-0.61 name-last:look=0.80 name-last:none=0.07
name-last:write=-0.78 name-plural=1.84 name-verb:act=-0.81 name-verb:look=0.57 name-verb:none=0.06 name-verb:write=-0.35
name:add=-0.59 name:alert=-0.55 name:and=-0.63 name:api=-0.36 name:apply=-0.38 name:archive=-0.39 name:as=0.20
name:backup=-0.39 name:balance=1.04 name:batch=-0.22 name:block=0.09 name:book=-0.17 name:browser=-0.49 name:build=0.31
name:call=-0.16 name:campaign=0.38 name:charge=0.20 name:chart=-0.54 name:check=-1.04 name:children=0.09
name:clear=-0.37 name:close=-0.15 name:code=0.08 name:comment=0.19 name:comments=0.28 name:compose=-0.45
name:config=0.62 name:contact=-0.06 name:contacts=-0.83 name:conversations=-0.10 name:convert=1.32 name:count=-0.41
name:create=-0.85 name:current=0.47 name:database=-0.54 name:delete=-0.39 name:deploy=0.18 name:describe=0.32
name:details=0.44 name:document=0.79 name:domain=0.18 name:download=0.24 name:draft=-0.07 name:drive=-0.15
name:edit=-0.18 name:email=0.70 name:emails=-0.17 name:employee=0.21 name:estimate=-0.46 name:evaluate=0.73
name:event=-0.34 name:expense=-0.40 name:export=0.37 name:extract=0.87 name:fetch=0.33 name:find=-0.45 name:flag=0.41
name:for=0.07 name:format=-1.16 name:function=-0.20 name:generate=-0.26 name:get=0.91 name:handle=-0.30
name:history=1.08 name:host=-0.38 name:import=0.19 name:in=-0.76 name:incident=-0.38 name:index=-0.64 name:info=0.79
name:invoice=0.11 name:ip=-0.34 name:item=-0.92 name:jira=-0.07 name:job=0.29 name:key=-0.15 name:lab=-0.19
name:label=0.19 name:lead=-0.62 name:list=0.12 name:load=-0.23 name:log=0.06 name:logs=0.43 name:lookup=0.30
name:manage=-0.31 name:map=0.81 name:mark=-0.68 name:member=-0.47 name:merge=0.37 name:message=0.52 name:messages=-0.29
name:metrics=0.18 name:migration=-0.07 name:model=0.09 name:modify=-0.35 name:network=0.70 name:note=-0.54
name:object=-0.46 name:off=-0.18 name:oncall=0.07 name:open=-0.69 name:or=-0.38 name:order=0.22 name:out=-0.47
name:package=0.25 name:page=-0.50 name:patient=-0.22 name:payment=-0.27 name:payout=0.22 name:pdf=-0.79
name:permissions=0.21 name:pipeline=0.11 name:plan=0.99 name:plugin=-0.13 name:post=0.19 name:process=-0.60
name:product=-0.18 name:publish=-0.21 name:query=0.10 name:queue=0.16 name:quote=0.99 name:range=-0.12 name:rate=1.39
name:read=0.45 name:record=0.48 name:refund=0.07 name:release=0.29 name:render=0.21 name:replace=-0.58 name:report=-0.18
name:requests=0.20 name:resolve=0.16 name:results=0.35 name:retrieve=0.17 name:return=-0.44 name:review=-0.48
name:room=-0.14 name:rooms=0.11 name:run=-0.30 name:save=-0.27 name:scan=0.10 name:schedule=1.17 name:search=0.12
name:seat=-0.17 name:select=-0.61 name:send=-0.55 name:set=-0.69 name:settings=-0.55 name:share=-0.26 name:sheet=-0.19
name:show=0.53 name:slack=-0.20 name:snapshot=0.57 name:sprint=0.20 name:start=-0.37 name:state=0.83 name:stats=0.21
name:status=0.65 name:stock=-0.26 name:store=0.06 name:subscription=-0.31 name:summary=0.72 name:table=0.12
name:tables=0.09 name:take=0.18 name:terraform=-0.15 name:ticket=-0.74 name:time=0.30 name:timeline=0.72 name:times=0.18
name:to=-0.57 name:trace=0.48 name:track=-0.44 name:transaction=-0.44 name:transactions=-0.44 name:trigger=-0.19
name:up=-0.45 name:update=-0.75 name:usage=0.64 name:user=-0.61 name:vacuum=-0.73 name:validate=-0.17 name:values=0.40
name:verify=0.06 name:version=-0.13 name:versions=0.13 name:view=-0.74 name:volume=-0.58 name:volumes=0.11 name:web=0.09
name:workflow=-0.18 name:workspace=0.16 name:write=-0.50 name:zendesk=0.17 says:a=-0.12 says:about=0.33 says:access=0.08
says:account=-0.41 says:accounts=-0.20 says:active=0.06 says:address=0.47 says:against=0.52 says:alert=-0.36
says:all=-0.41 says:amount=0.73 says:an=0.45 says:analytics=0.15 says:and=0.54 says:another=-0.43 says:any=-0.36
says:api=-0.09 says:app=-0.06 says:are=0.68 says:article=0.09 says:as=-0.54 says:at=0.69 says:audio=0.25
says:available=0.24 says:back=0.18 says:backup=-0.15 says:bank=-0.21 says:base=0.55 says:be=0.11 says:between=0.65
says:block=-0.24 says:book=-0.58 says:branch=-0.40 says:build=-0.09 says:by=0.28 says:call=-0.30 says:campaign=0.14
says:car=-0.45 says:card=-0.32 says:categories=0.46 says:change=-0.46 says:changed=0.17 says:channel=-0.17
says:claim=-0.15 says:closed=0.32 says:code=-0.81 says:collection=0.68 says:command=-0.21 says:comments=0.16
says:company=-0.06 says:configuration=0.17 says:console=0.15 says:contact=-0.20 says:contacts=-0.34 says:container=-0.05
says:content=0.55 says:contents=0.43 says:conversation=-0.08 says:course=0.98 says:create=-0.66 says:creating=-0.33
says:current=1.62 says:customer=-0.17 says:dashboard=0.59 says:data=-0.14 says:database=-0.27 says:date=-0.08
says:dates=0.11 says:delete=-0.34 says:dependencies=0.23 says:deployment=0.13 says:details=-0.09 says:directory=0.20
says:discussion=-0.24 says:document=0.08 says:documentation=0.34 says:documents=-0.12 says:domain=0.22 says:door=0.16
says:each=0.56 says:edit=-0.06 says:element=-0.23 says:email=-0.06 says:emails=-0.07 says:emoji=-0.24
says:environment=0.16 says:event=-0.09 says:events=0.47 says:every=0.09 says:everything=-0.06 says:exchange=0.09
says:existing=-0.20 says:expense=-0.33 says:expiry=0.08 says:expression=0.84 says:feedback=-0.36 says:few=0.36
says:field=0.14 says:fields=0.06 says:file=0.16 says:files=-0.26 says:filters=0.12 says:finished=0.08 says:first=-0.27
says:flag=0.24 says:flight=-0.10 says:folder=0.07 says:for=0.84 says:free=-0.37 says:from=-0.22 says:function=-0.25
says:get=0.17 says:given=-0.12 says:has=0.26 says:have=0.14 says:help=0.24 says:history=0.12 says:host=0.75
says:hours=-0.49 says:how=0.23 says:id=0.68 says:if=-0.41 says:image=0.42 says:in=0.37 says:incident=-0.24
says:incoming=-0.28 says:index=0.13 says:information=0.30 says:interactions=0.21 says:into=0.74 says:invitation=-0.29
says:invoice=0.11 says:invoices=-0.11 says:is=0.49 says:it=-1.07 says:item=-0.15 says:its=0.91 says:job=-0.15
says:key=0.22 says:knowledge=0.55 says:label=-0.10 says:labels=-0.18 says:last=0.11 says:later=-0.22 says:layers=-0.53
says:lead=-0.26 says:leave=0.20 says:line=-0.32 says:lines=0.19 says:link=0.38 says:list=-0.09 says:location=0.14
says:lock=0.13 says:log=0.14 says:logs=0.15 says:machine=-0.41 says:mark=-0.53 says:market=-0.10 says:may=0.07
says:member=-0.11 says:metrics=0.33 says:model=-0.36 says:money=-0.61 says:much=0.10 says:name=0.91 says:network=0.58
says:new=-0.71 says:newest=0.11 says:next=-0.13 says:note=-0.27 says:notifications=-0.18 says:now=0.28 says:number=-0.26
says:object=-0.18 says:of=0.82 says:off=-0.46 says:on=-1.25 says:once=-0.18 says:only=0.31 says:open=0.25
says:operations=-0.69 says:option=-0.18 says:or=-0.85 says:order=-0.42 says:out=0.37 says:output=-0.19 says:over=0.33
says:package=0.60 says:page=0.40 says:passenger=-0.53 says:path=0.85 says:patient=0.22 says:pattern=0.08
says:payment=-0.12 says:pdf=-0.26 says:pending=-0.24 says:period=-0.22 says:phone=-0.11 says:place=-0.42
says:planned=-0.17 says:point=0.24 says:position=0.31 says:positions=0.09 says:post=-0.16 says:price=0.16
says:prices=0.71 says:process=0.06 says:product=0.06 says:progress=0.18 says:project=-0.55 says:provider=-0.90
says:query=0.58 says:question=-0.07 says:queue=-0.22 says:range=-0.63 says:rate=0.90 says:recent=0.05 says:records=-0.11
says:refund=0.06 says:region=0.09 says:remove=-0.05 says:replace=-0.31 says:replica=0.07 says:report=0.40
says:resources=-0.33 says:result=-0.13 says:results=0.74 says:return=0.44 says:returns=0.60 says:review=-0.13
says:rows=-0.26 says:running=-0.06 says:runs=0.17 says:s=0.43 says:save=-0.20 says:scene=-0.15 says:search=0.27
says:select=-0.30 says:selected=-0.53 says:sensor=-0.14 says:server=0.22 says:service=0.39 says:services=-0.11
says:session=-1.30 says:set=-1.01 says:settings=-0.25 says:sheet=-0.19 says:signed=0.17 says:site=-0.08
says:snapshot=0.26 says:so=-0.15 says:someone=-0.19 says:speaker=-0.53 says:specific=-0.07 says:staff=-0.31
says:state=0.12 says:statement=-0.34 says:status=-0.07 says:step=0.21 says:steps=0.17 says:stock=-0.25 says:symbol=0.81
says:table=0.28 says:target=-0.60 says:team=0.38 says:temperature=0.06 says:test=-0.38 says:text=0.98 says:that=0.49
says:the=-0.18 says:their=0.35 says:them=-0.60 says:this=0.28 says:thread=0.08 says:through=0.31 says:ticket=-0.69
says:time=0.49 says:timeline=-0.21 says:to=-1.05 says:today=0.24 says:token=0.46 says:topic=0.21 says:track=-0.55
says:traffic=-0.15 says:tree=0.30 says:two=0.14 says:type=0.48 says:update=-0.35 says:url=-0.33 says:use=0.30
says:used=0.12 says:user=0.26 says:version=-0.23 says:versions=0.06 says:view=-0.52 says:volume=-0.22 says:waiting=0.13
says:web=0.47 says:whether=0.40 says:who=0.13 says:with=-0.40 says:without=0.26 says:words=0.44 says:workspace=0.26
says:zip=-0.27 undescribed:look=0.50 undescribed:none=0.23
"""
WEIGHTS = {name: float(weight) for name, weight in (pair.split("=") for pair in _PAIRS.split())}
