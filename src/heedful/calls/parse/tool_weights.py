"""Written by training/read_only/train.py. A positive weight speaks for a read."""

_PAIRS = """
bias=-0.51 disclaims=0.50 first:apply=-0.18 first:browser=-0.48 first:campaign=0.43 first:check=-1.12 first:close=-0.23
first:code=0.09 first:comment=0.18 first:compose=-0.45 first:config=-0.46 first:conversations=-0.12 first:convert=1.08
first:count=-0.67 first:describe=0.25 first:download=0.24 first:estimate=-0.56 first:execute=-0.09 first:export=0.33
first:extract=0.80 first:fetch=0.34 first:file=-0.34 first:find=0.47 first:format=-1.15 first:function=-0.20
first:generate=-0.24 first:get=0.31 first:instance=-0.06 first:invoice=0.08 first:jira=-0.06 first:label=0.36
first:list=-0.50 first:load=-0.22 first:log=-0.99 first:lookup=0.29 first:manage=-0.41 first:mark=-0.80 first:merge=0.17
first:message=0.70 first:open=-0.30 first:order=0.42 first:page=-0.44 first:payout=0.17 first:pipeline=0.11
first:process=-0.52 first:query=-0.55 first:queue=0.15 first:read=0.37 first:record=0.08 first:refund=-0.10
first:render=0.20 first:report=-1.17 first:request=-0.44 first:resolve=0.14 first:retrieve=0.12 first:run=0.08
first:scan=0.24 first:search=-0.23 first:show=0.33 first:slack=-0.18 first:sprint=0.19 first:start=-0.28
first:store=0.21 first:take=0.19 first:terraform=-0.15 first:ticket=0.28 first:track=0.21 first:vacuum=-0.74
first:validate=-0.24 first:verify=0.07 first:view=0.65 first:web=0.06 first:zendesk=0.19 joined-kind:act=-0.68
joined-kind:none=0.26 joined-kind:write=-2.11 last:alert=-0.56 last:apply=-0.24 last:backup=-0.41 last:balance=0.92
last:book=0.38 last:booking=0.07 last:cart=0.40 last:children=0.08 last:clear=-0.16 last:comment=-0.10
last:comments=0.28 last:config=-0.17 last:contact=-0.35 last:contacts=-0.92 last:count=0.12 last:create=-0.16
last:database=-0.65 last:delete=-0.12 last:details=0.49 last:document=0.45 last:domain=0.11 last:draft=0.27
last:duplicates=0.15 last:email=-0.08 last:event=-0.36 last:expense=-0.32 last:fetch=0.09 last:file=0.30 last:get=0.23
last:guest=-0.36 last:history=1.20 last:in=-0.83 last:incident=-0.71 last:info=0.87 last:invoice=-0.21 last:item=-0.32
last:job=-0.37 last:key=-0.17 last:label=-0.08 last:lead=-0.68 last:level=0.58 last:list=0.43 last:log=1.05
last:logs=0.46 last:map=0.82 last:member=-0.32 last:message=-0.19 last:messages=-0.32 last:metrics=0.18 last:note=-0.54
last:object=-0.57 last:off=-0.16 last:oncall=0.07 last:order=-0.16 last:package=0.12 last:page=-0.08 last:payslip=0.39
last:pdf=-0.82 last:permissions=0.32 last:process=-0.24 last:query=0.71 last:rate=1.15 last:read=0.05 last:record=0.33
last:refund=-0.14 last:replace=-0.45 last:report=1.03 last:requests=0.19 last:results=0.36 last:review=-0.21
last:room=-0.12 last:save=-0.44 last:schedule=0.78 last:search=0.40 last:settings=-0.55 last:sheet=-0.34
last:start=-0.11 last:state=0.81 last:stats=0.22 last:status=0.91 last:subscription=-0.28 last:summary=0.72
last:table=-0.46 last:tables=0.08 last:ticket=-1.05 last:time=0.40 last:timeline=0.71 last:times=0.14
last:transaction=-0.44 last:transactions=-0.45 last:transfer=0.69 last:up=-0.44 last:update=-0.27 last:usage=0.64
last:user=-0.89 last:values=0.34 last:version=-0.13 last:versions=0.13 last:view=-1.12 last:volume=-0.57
lead-kind:act=-1.34 lead-kind:act+act=-0.93 lead-kind:act+look=0.07 lead-kind:act+none=-0.29 lead-kind:act+write=-0.19
lead-kind:look=1.74 lead-kind:look+act=0.22 lead-kind:look+look=0.28 lead-kind:look+none=0.74 lead-kind:look+write=0.49
lead-kind:order=-0.43 lead-kind:order+act=0.28 lead-kind:order+look=-0.61 lead-kind:order+write=-0.10
lead-kind:run=-0.52 lead-kind:run+act=-0.15 lead-kind:run+look=-0.11 lead-kind:run+none=-0.26 lead-kind:thing=0.96
lead-kind:thing+act=-0.21 lead-kind:thing+look=0.72 lead-kind:thing+none=0.73 lead-kind:thing+write=-0.29
lead-kind:write=-1.68 lead-kind:write+act=-0.06 lead-kind:write+look=-0.58 lead-kind:write+none=-0.85
lead-kind:write+write=-0.19 lead:a=-0.77 lead:add=-0.15 lead:ask=0.53 lead:calculate=-0.26 lead:capture=0.29
lead:change=-0.15 lead:check=-0.69 lead:close=-0.06 lead:convert=0.83 lead:create=-0.26 lead:current=0.31
lead:describe=0.09 lead:details=0.10 lead:download=0.45 lead:downloads=-0.08 lead:evaluate=0.79 lead:execute=-0.21
lead:explain=0.19 lead:fetch=0.09 lead:file=-0.30 lead:find=0.21 lead:format=0.61 lead:generate=-0.24 lead:get=0.45
lead:give=-0.77 lead:how=0.31 lead:increase=-0.58 lead:latest=0.45 lead:launch=-0.13 lead:list=-0.07 lead:load=-0.26
lead:log=-0.25 lead:look=0.11 lead:make=-0.13 lead:mark=0.61 lead:move=-0.39 lead:number=0.14 lead:open=-0.33
lead:opens=-0.27 lead:pay=-0.24 lead:perform=-0.22 lead:place=0.08 lead:post=-0.08 lead:process=-0.25 lead:publish=-0.11
lead:put=-0.21 lead:query=0.21 lead:read=0.50 lead:record=-0.17 lead:remove=-0.31 lead:render=0.23 lead:replace=-0.06
lead:report=0.56 lead:request=-0.47 lead:resolve=-0.24 lead:retrieve=0.27 lead:return=0.62 lead:returns=0.97
lead:rooms=0.09 lead:run=-0.16 lead:save=-0.17 lead:search=0.16 lead:send=-0.16 lead:set=-0.37 lead:show=0.74
lead:start=-0.42 lead:stop=-0.21 lead:submit=-0.23 lead:switch=-0.08 lead:take=-0.66 lead:tell=-0.77 lead:the=0.50
lead:transfer=-0.21 lead:turn=-0.10 lead:type=0.23 lead:update=-0.09 lead:what=0.07 lead:whether=0.51 lead:who=0.37
name-first:act=0.32 name-first:look=-0.40 name-first:none=-0.32 name-first:write=-0.11 name-has:act=-0.05
name-has:look=1.29 name-has:write=-0.98 name-last:act=-0.67 name-last:look=0.88 name-last:none=-0.11
name-last:write=-0.61 name-later:changes=-1.21 name-looks-at-a-thing=1.29 name-plural=1.81 name-verb:act=-0.82
name-verb:look=0.12 name-verb:none=0.35 name-verb:write=-0.16 name:add=-0.10 name:alert=-0.56 name:and=0.45
name:api=-0.37 name:apply=-0.41 name:archive=-0.53 name:as=0.13 name:backup=-0.41 name:balance=0.92 name:block=0.08
name:book=0.15 name:booking=0.07 name:browser=-0.48 name:build=0.26 name:call=-0.18 name:campaign=0.43 name:cancel=-0.18
name:cart=0.40 name:charge=0.30 name:chart=-0.52 name:check=-1.12 name:children=0.08 name:clear=-0.16 name:close=-0.23
name:code=0.09 name:comment=0.07 name:comments=0.28 name:compose=-0.45 name:config=0.48 name:contacts=-0.92
name:conversations=-0.12 name:convert=1.08 name:count=-0.55 name:create=-0.16 name:current=0.47 name:database=-0.65
name:delete=-0.12 name:deploy=0.11 name:describe=0.29 name:details=0.49 name:document=0.79 name:domain=0.11
name:download=0.24 name:draft=0.13 name:drive=-0.19 name:duplicates=0.15 name:email=0.60 name:employee=0.21
name:estimate=-0.56 name:evaluate=0.70 name:event=-0.36 name:execute=-0.09 name:expense=-0.32 name:export=0.33
name:extract=0.80 name:fetch=0.37 name:find=0.47 name:flag=0.20 name:format=-1.15 name:function=-0.20
name:generate=-0.24 name:get=0.75 name:guest=-0.36 name:handle=-0.29 name:history=1.04 name:host=-0.38 name:image=-0.13
name:in=-0.78 name:incident=-0.39 name:index=-0.59 name:info=0.87 name:instance=-0.06 name:invoice=0.07 name:ip=-0.33
name:item=-0.99 name:jira=-0.06 name:job=0.18 name:key=-0.17 name:lab=-0.20 name:label=0.28 name:lead=-0.68
name:level=0.58 name:list=0.14 name:load=-0.22 name:log=0.07 name:logs=0.46 name:lookup=0.32 name:manage=-0.49
name:map=0.82 name:mark=-0.83 name:member=-0.32 name:merge=0.17 name:message=0.50 name:messages=-0.32 name:metrics=0.18
name:migration=-0.09 name:model=0.10 name:network=0.68 name:note=-0.54 name:object=-0.57 name:off=-0.16 name:oncall=0.07
name:open=-0.72 name:order=0.26 name:out=-0.74 name:package=0.24 name:page=-0.52 name:patient=-0.20 name:payment=-0.30
name:payout=0.17 name:payslip=0.39 name:pdf=-0.82 name:permissions=0.32 name:pipeline=0.11 name:plan=0.99
name:plugin=-0.20 name:post=0.12 name:process=-0.52 name:product=-0.19 name:query=0.23 name:queue=0.15 name:quote=0.96
name:range=-0.18 name:rate=1.15 name:read=0.34 name:record=0.38 name:release=0.23 name:render=0.20 name:replace=-0.45
name:report=-0.14 name:request=-0.17 name:requests=0.19 name:resolve=0.14 name:results=0.36 name:retrieve=0.12
name:return=-0.42 name:review=-0.49 name:room=-0.12 name:run=-0.34 name:save=-0.53 name:scan=0.09 name:schedule=0.91
name:search=0.08 name:seat=-0.15 name:select=-0.61 name:service=-0.06 name:settings=-0.55 name:share=-0.29
name:sheet=-0.20 name:show=0.37 name:slack=-0.18 name:snapshot=0.57 name:sprint=0.19 name:start=-0.40 name:state=0.81
name:stats=0.22 name:status=0.91 name:stock=-0.11 name:store=0.21 name:subscription=-0.28 name:summary=0.72
name:tables=0.08 name:take=0.19 name:terraform=-0.15 name:ticket=-0.77 name:time=0.24 name:timeline=0.71 name:times=0.14
name:to=-0.43 name:trace=0.48 name:track=-0.43 name:transaction=-0.44 name:transactions=-0.45 name:trigger=-0.22
name:up=-0.44 name:update=-0.10 name:usage=0.64 name:user=-0.63 name:vacuum=-0.74 name:validate=-0.24 name:values=0.35
name:verify=0.07 name:version=-0.13 name:versions=0.13 name:view=-0.47 name:volume=-0.57 name:web=0.06
name:workflow=-0.20 name:workspace=0.16 name:zendesk=0.19 says:a=-0.13 says:about=0.32 says:access=0.09
says:account=-0.46 says:accounts=-0.22 says:active=0.06 says:address=0.47 says:against=0.45 says:alert=-0.35
says:all=-0.46 says:amount=0.64 says:an=0.47 says:analytics=0.15 says:and=0.65 says:another=-0.50 says:any=-0.41
says:api=-0.08 says:app=-0.06 says:appear=0.18 says:are=0.68 says:article=0.12 says:as=-0.51 says:at=0.65
says:attachment=-0.06 says:audio=0.25 says:available=0.20 says:back=0.20 says:backup=-0.15 says:bank=-0.23
says:base=0.56 says:be=0.11 says:between=0.56 says:block=-0.25 says:book=-0.37 says:branch=-0.38 says:build=-0.09
says:by=0.28 says:call=-0.29 says:campaign=0.13 says:car=-0.42 says:card=-0.31 says:categories=0.42 says:change=-0.48
says:changed=0.17 says:changes=-0.05 says:channel=-0.17 says:checklist=-0.06 says:claim=-0.15 says:class=-0.07
says:closed=0.32 says:code=-0.80 says:collection=0.81 says:command=-0.20 says:comments=0.14 says:company=-0.07
says:configuration=0.08 says:console=0.15 says:contact=-0.27 says:contacts=-0.40 says:container=-0.05 says:content=0.55
says:contents=0.46 says:conversation=-0.11 says:course=1.01 says:create=-0.63 says:creating=-0.39 says:current=1.60
says:customer=-0.21 says:dashboard=0.55 says:data=-0.15 says:database=-0.34 says:date=-0.13 says:dates=0.11
says:delete=-0.21 says:dependencies=0.23 says:deployment=0.15 says:directory=0.19 says:discussion=-0.26
says:document=0.11 says:documentation=0.37 says:domain=0.17 says:door=0.18 says:down=0.06 says:draft=0.11 says:each=0.50
says:element=-0.27 says:email=-0.11 says:entries=0.07 says:environment=0.08 says:event=-0.10 says:events=0.46
says:every=0.05 says:everything=-0.06 says:expense=-0.33 says:expiry=0.08 says:expression=0.84 says:feedback=-0.36
says:few=0.37 says:field=0.13 says:fields=0.06 says:file=0.17 says:files=-0.21 says:filters=0.09 says:finished=0.09
says:first=-0.08 says:flag=0.19 says:flight=-0.15 says:for=0.76 says:free=-0.26 says:from=-0.19 says:function=-0.25
says:get=0.17 says:given=-0.11 says:guest=-0.10 says:has=0.24 says:have=0.13 says:help=0.19 says:history=0.10
says:host=0.77 says:hours=-0.47 says:how=0.23 says:id=0.55 says:if=-0.36 says:image=0.35 says:in=0.32
says:incident=-0.24 says:incoming=-0.31 says:index=0.15 says:information=0.32 says:insurance=0.79 says:interactions=0.22
says:into=0.71 says:invitation=-0.30 says:invoice=0.06 says:invoices=-0.19 says:is=0.43 says:it=-0.76 says:item=-0.21
says:items=-0.08 says:its=0.92 says:job=-0.19 says:key=0.23 says:knowledge=0.56 says:labels=-0.17 says:last=0.10
says:later=-0.25 says:layers=-0.51 says:lead=-0.32 says:leave=0.14 says:library=0.61 says:line=-0.31 says:lines=0.16
says:link=0.36 says:local=-0.07 says:location=0.15 says:lock=0.06 says:log=0.12 says:logs=0.17 says:machine=-0.41
says:mark=-0.56 says:market=-0.14 says:may=0.06 says:member=-0.10 says:merge=0.10 says:messages=-0.05 says:metrics=0.28
says:model=-0.34 says:money=-0.61 says:much=0.10 says:name=0.92 says:network=0.59 says:new=-0.74 says:newest=0.11
says:next=-0.17 says:note=-0.26 says:notify=-0.05 says:now=0.30 says:number=-0.31 says:object=-0.21 says:of=0.85
says:off=-0.51 says:on=-1.27 says:once=-0.20 says:only=0.33 says:open=0.26 says:operations=-0.75 says:option=-0.18
says:or=-0.74 says:order=-0.37 says:out=0.37 says:output=-0.17 says:over=0.29 says:package=0.49 says:page=0.39
says:parcel=0.06 says:passenger=-0.59 says:path=0.83 says:patient=0.12 says:pattern=0.09 says:payment=-0.13
says:pdf=-0.29 says:pending=-0.09 says:period=-0.29 says:phone=-0.16 says:place=-0.40 says:planned=-0.16 says:point=0.25
says:position=0.29 says:positions=0.10 says:post=-0.15 says:postcode=0.08 says:price=0.17 says:prices=0.74
says:process=0.06 says:product=0.06 says:progress=0.12 says:project=-0.51 says:provider=-0.88 says:query=0.61
says:question=-0.06 says:queue=-0.25 says:range=-0.64 says:rate=0.83 says:read=-0.08 says:recent=0.05 says:records=-0.10
says:region=0.09 says:remove=-0.08 says:replace=-0.26 says:replica=0.08 says:report=0.32 says:resources=-0.34
says:result=-0.15 says:results=0.77 says:return=0.43 says:returns=0.60 says:review=-0.13 says:room=-0.12 says:rows=-0.24
says:running=-0.06 says:runs=0.17 says:s=0.34 says:save=-0.25 says:scene=-0.18 says:search=0.24 says:select=-0.38
says:selected=-0.51 says:sensor=-0.13 says:server=0.23 says:service=0.41 says:services=-0.12 says:session=-1.30
says:set=-1.01 says:settings=-0.23 says:several=-0.09 says:sheet=-0.21 says:signed=0.16 says:site=-0.08 says:size=-0.06
says:snapshot=0.26 says:so=-0.18 says:someone=-0.17 says:speaker=-0.52 says:specific=-0.07 says:sql=0.07
says:staff=-0.34 says:state=0.06 says:statement=-0.31 says:status=0.18 says:step=0.21 says:steps=0.16 says:stock=-0.32
says:symbol=0.81 says:table=0.24 says:target=-0.61 says:team=0.26 says:temperature=0.06 says:test=-0.37 says:text=1.16
says:that=0.47 says:the=-0.18 says:their=0.36 says:them=-0.52 says:this=0.29 says:thread=0.08 says:through=0.33
says:ticket=-0.69 says:time=0.40 says:timeline=-0.19 says:to=-1.07 says:today=0.21 says:token=0.37 says:topic=0.22
says:track=-0.50 says:traffic=-0.15 says:tree=0.30 says:two=0.10 says:type=0.48 says:update=-0.22 says:updates=0.05
says:url=-0.33 says:use=0.31 says:used=0.12 says:user=0.40 says:vehicle=0.06 says:version=-0.23 says:versions=0.06
says:view=-0.60 says:volume=-0.25 says:waiting=0.14 says:web=0.47 says:week=0.07 says:whether=0.38 says:who=0.15
says:with=-0.41 says:without=0.21 says:words=0.44 says:workflow=-0.05 says:workspace=0.28 says:zip=-0.31
undescribed:look=0.35 undescribed:none=0.28 undescribed:write=0.11
"""
WEIGHTS = {name: float(weight) for name, weight in (pair.split("=") for pair in _PAIRS.split())}
